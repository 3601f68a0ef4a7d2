"""Runs the checks of Django and SQLAlchemy, on one reading of the project's Python."""

from codemoor.drift.schema.django import DjangoWrites
from codemoor.drift.schema.python_program import Program
from codemoor.drift.schema.sqlalchemy import LIBRARIES, SqlalchemyWrites
from codemoor.drift.survey import Report, Survey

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
            writes = orm(program, report)
            for path, call in program.selected_calls():
                writes.check(path, call)
