import pytest
from drift_python_support import assert_marked

from codemoor.drift.records import Declaration, DriftAlert, Use

MODELS = """\
import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase, Mapped, backref, declared_attr, mapped_column, relationship

class Base(DeclarativeBase): ...

class Owned:
    @declared_attr
    def owner_id(cls):
        return sa.Column(sa.Integer)

class User(Owned, Base):
    __tablename__ = "users"
    __table_args__ = (sa.UniqueConstraint("name"), {"schema": "app"})
    name: Mapped[str]
    kind = mapped_column("type")

class Post(Base):
    __tablename__ = "posts"
    user = relationship("User", backref=backref("posts"))

events = sa.Table("events", Base.metadata, sa.Column("id"), sa.Column("at", key="when"), sa.Index("i"))
"""
HEAD = "from sqlalchemy import Column, Table, insert, update\nfrom app.models import *\n"

CASES = {
    "constructors": """
User(name="", kind="", owner_id=1, posts=[], type="", nick="")  # ! type nick
User.late = Column()
User(late=1)
class Named(Base):
    def __init__(self, raw, **rest):
        super().__init__(**rest)
Named(raw=1, a=1)  # ! a
class Plain: ...
Plain(a=1)
""",
    "statements": """
from sqlalchemy.dialects import mysql, postgresql
insert(User).values(name="", type="", a=1)  # ! a
update(User).where(User.name == "").values({"b": 1, User.name: 1, User.c: 1})  # ! b c
insert(events).values([{"id": 1}, {"d": 1}])  # ! d
events.update().values({events.c.when: 1, "e": 1})  # ! e
User.__table__.insert().values(f=1)  # ! f
statement = postgresql.insert(User).values(name="")
statement = statement.on_conflict_do_update(index_elements=["name"], set_=dict(g=1))  # ! g
mysql.insert(events).on_duplicate_key_update(h=1)  # ! h
insert(events).values((1, "text"))
update(events).values({Post.user: 1})
""",
    "sessions": """
def write(session, rows):
    session.query(User).filter_by(x=1).update({"a": 1}, synchronize_session=False)  # ! a
    session.execute(insert(User), [{"name": 1, "b": 1}])  # ! b
    session.execute(events.insert(), [{"c": row} for row in rows])  # ! c
    session.execute(update(User).where(User.name == sa.bindparam("old")), [{"old": 1}])
    session.bulk_insert_mappings(User, [{"d": 1}])  # ! d
    row = {"e": 1}
    del row["e"]
    session.execute(insert(User), row)
""",
    "other ways to declare": """
from flask_login import UserMixin
from flask_sqlalchemy import SQLAlchemy
from sqlalchemy.orm import declarative_base, registry
from sqlmodel import Field, SQLModel
db = SQLAlchemy()
class Member(UserMixin, db.Model):
    name = db.Column()
links = db.Table("links", db.Column("left"))
Member(name=1, a=1)  # ! a
Member.query.filter().update({"b": 1})  # ! b
links.insert().values(left=1, c=1)  # ! c
class Event(declarative_base(cls=Owned)):
    __table__ = events
Event(owner_id=1, when=1, d=1)  # ! d
@registry().mapped_as_dataclass
class Point:
    x: Mapped[int]
Point(x=1, e=1)  # ! e
class Shape(SQLModel):
    name: str = Field(alias="title")
class Hero(Shape, table=True): ...
Hero(name=1, title=1, f=1)  # ! f
Shape(no_table=1)
""",
    "what cannot be read": """
import vendor
from sqlalchemy.ext.declarative import DeferredReflection
class Foreign(vendor.Mixin, Base): ...
class Reflected(DeferredReflection, Base): ...
class Loaded(Base):
    __table_args__ = {"autoload_with": vendor.engine}
Foreign(a=1), Reflected(a=1), Loaded(a=1)
Table("a", Base.metadata, Column("id"), autoload_with=vendor.engine).insert().values(a=1)
Table("b", Base.metadata, Column("id"), *vendor.columns).insert().values(a=1)
events.append_column(vendor.column)
events.insert().values(a=1)
with pytest.raises(TypeError):
    User(a=1)
def test(session):
    statement = insert(User).values(a=1)
    with pytest.raises(Exception):
        session.execute(statement)
""",
}


@pytest.mark.parametrize("case", CASES)
def test_only_provable_faults_are_alerts(repo, project, case):
    assert_marked(repo, project, {"app/models.py": MODELS, "use.py": HEAD + CASES[case]})


def test_an_alert_gives_both_sides_and_the_rest_is_counted(repo, project):
    use = (
        "events.insert().values(id=1, whenn=1)  # ! whenn\nUser(**row)\ninsert(table).values(a=1)\n{}.update({'a': 1})"
    )
    result = assert_marked(repo, project, {"app/models.py": MODELS, "use.py": HEAD + use})
    message = "Table events has no column whenn. Did you mean when?"
    assert result.alerts == [DriftAlert("schema", "whenn", Use("use.py", 3), Declaration("app/models.py", 21), message)]
    assert result.checked == {"schema": 2}
    assert result.skip_reasons == {"schema": {"spread or computed write": 1, "model or table not resolved": 1}}
