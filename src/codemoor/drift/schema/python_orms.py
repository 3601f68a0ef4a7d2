"""Runs the checks of Django and SQLAlchemy, on one reading of the project's Python."""

from codemoor.drift.records import Use
from codemoor.drift.schema.django import DjangoWrites
from codemoor.drift.schema.python_facts import CallFacts
from codemoor.drift.schema.python_program import OPEN, Program, Write
from codemoor.drift.schema.sqlalchemy import LIBRARIES, SqlalchemyWrites
from codemoor.drift.survey import COMPUTED, Report, Survey, unknown_column

# For each, the packages whose import shows that it is used.
_ORMS: dict[type[SqlalchemyWrites | DjangoWrites], tuple[str, ...]] = {
    SqlalchemyWrites: LIBRARIES,
    DjangoWrites: ("django",),
}
_DJANGO_MODULES = (
    "django.db",
    "django.contrib.gis.db",
    "django.contrib.postgres",
    "django.contrib.contenttypes.fields",
)


def check(survey: Survey, report: Report) -> None:
    program = Program(survey, (*LIBRARIES, *_DJANGO_MODULES))
    for orm, packages in _ORMS.items():
        if program.imports(*packages):
            finder = orm(program)
            for path, call in program.selected_calls():
                for write in finder.writes(path, call):
                    _judge(report, path, call, write)


def _judge(report: Report, path: str, call: CallFacts, write: Write) -> None:
    keys, target = write
    if not keys:
        return
    if isinstance(target, str):
        report.skip(target)
    elif call.may_raise:
        report.skip("write expected to raise")
    elif not all(key.name for key in keys):
        report.skip(COMPUTED)
    else:
        for key in keys:
            if key.name in target.names:
                report.declared()
            elif target.may_have(key.name):
                report.skip(OPEN)
            else:
                message = unknown_column(target.title, key.name, target.names)
                report.undeclared(key.name, Use(path, key.line), target.declared, message)
