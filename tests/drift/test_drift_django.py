import pytest
from drift_python_support import assert_marked

from codemoor.drift.records import Declaration, DriftAlert, Use

MODELS = """\
from django.contrib.auth.models import AbstractUser
from django.contrib.contenttypes.fields import GenericForeignKey
from django.db import models

class Stamped(models.Model):
    created = models.DateTimeField()
    class Meta:
        abstract = True

class Author(AbstractUser):
    bio = models.TextField()

class Book(Stamped):
    title = models.TextField()
    author = models.ForeignKey(Author, models.CASCADE, related_name="books")
    subject = GenericForeignKey()
    @property
    def label(self): ...
    @label.setter
    def label(self, value): ...
    def publish(self): ...

class Novel(Book):
    plot = models.TextField()

class Cover(models.Model):
    book = models.OneToOneField("shop.Book", models.CASCADE, related_name="jacket")
    colour = models.TextField()
"""
HEAD = "from django.db import models\nfrom shop.models import *\n"

CASES = {
    "writes": """
Book(title="", titel="")  # ! titel
Book.objects.create(
    title="",
    pages=1,  # ! pages
)
Book.objects.get_or_create(title__iexact="", nme__in=[], defaults={"author": 1, "x": 1})  # ! nme x
Book._default_manager.update_or_create(pk=1, defaults=dict(y=1), create_defaults={"z": 1})  # ! y z
Book.objects.filter(other=1).exclude().update(title="", label="")  # ! label
Book.objects.bulk_update([], ["title", "a"])  # ! a
Book.objects.bulk_create([Book(b=1)], update_fields=["c"], unique_fields=("pk",), batch_size=2)  # ! b c
async def later():
    await Book.objects.acreate(d=1)  # ! d
    book = await Book.objects.aget(pk=1)
    await book.asave(update_fields=["e"])  # ! e
""",
    "implied names": """
Novel(pk=1, id=1, created=1, author_id=1, book_ptr=1, book_ptr_id=1, subject=1, label=1, jacket=1, plot=1)
class Code(Stamped):
    key = models.TextField(primary_key=True)
Code(pk=1, key=1, id=1)  # ! id
Book(novel=1, plot=1, title_id=1, publish=1)  # ! plot title_id publish
Author(username="", password="", is_superuser=True, bio="", nick="")  # ! nick
Author.objects.get_or_create(books__title="")
""",
    "instances": """
from django.shortcuts import get_object_or_404
def edit(given: Book, unknown):
    given.save(update_fields=["plot", "a"])  # ! a
    unknown.save(update_fields=["b"])
    book, _ = Book.objects.get_or_create(pk=1)
    book.save(update_fields=["c"])  # ! c
    book.author.save(update_fields=["bio"])
    for book in Book.objects.all():
        book.save(update_fields={"d"})  # ! d
    get_object_or_404(Book, pk=1).save(update_fields=["e"])  # ! e
class Shelf(models.Model):
    def empty(self):
        self.save(update_fields=["f"])  # ! f
class Hidden(models.Model):
    class Meta:
        abstract = True
    def hide(self):
        self.save(update_fields=["left_to_subclasses"])
""",
    "related managers": """
def add(author: Author, book: Book):
    author.books.create(title="", a=1)  # ! a
    author.books.filter().update(b=1)  # ! b
    author.groups.create(name="")
class Page(models.Model):
    book = models.ForeignKey(Book, models.CASCADE)
Book.objects.get().page_set.create(book=1, c=1)  # ! c
""",
    "variables": """
def shadowed(Book, flag):
    Book(a=1)
    rows = Cover.objects.all()
    if flag:
        rows = rows.filter()
    rows.update(b=1)  # ! b
    if flag:
        rows = Novel.objects.all()
    rows.update(plot=1)
    rows = Cover.objects.all()
    for _ in flag:
        rows.update(plot=1)
        rows = Novel.objects.all()
def migrate(apps):
    Book = apps.get_model("shop", "Book")
    Book.objects.create(old=1)
[Book(c=1) for Book in ()]
"Book(d=1)"  # Book(e=1)
""",
    "managers": """
import vendor
class Rows(models.QuerySet):
    def live(self):
        return self.filter()
    def covers(self):
        return Cover.objects.all()
class Making(models.Manager):
    def create(self, notify=False, **fields):
        return super().create(**fields)
class Loose(models.QuerySet):
    def update(self, **fields):
        return super().update(**clean(fields))
class Hiding(models.Manager):
    def get_queryset(self):
        return Loose(self.model).filter()
class Item(models.Model):
    objects = Making.from_queryset(Rows)()
    rows = Rows.as_manager()
    hiding = Hiding()
    foreign = vendor.Manager()
Item.objects.create(notify=True, a=1)  # ! a
Item.rows.live().update(b=1)  # ! b
Item.rows.covers().update(colour=1)
Item.hiding.update(c=1)
Item.foreign.create(d=1)
""",
    "what cannot be read": """
import vendor
class Foreign(vendor.Mixin, models.Model): ...
class Meta(models.base.ModelBase):
    def __new__(cls, *arguments): ...
class Made(models.Model, metaclass=Meta): ...
@vendor.extend
class Decorated(models.Model): ...
class Looped(models.Model):
    for name in "ab":
        locals()[name] = models.TextField()
class Free(models.Model):
    def __init__(self, **given):
        self.given = given
class Patched(models.Model): ...
def extend(model):
    model.add_to_class(vendor.name, models.TextField())
extend(Patched)
Foreign(a=1), Made(a=1), Decorated(a=1), Looped(a=1), Free(a=1), Patched(a=1)
""",
    "added names": """
from djmoney.models.fields import MoneyField
class Offer(models.Model):
    price = MoneyField()
    def __init__(self, *arguments, **given):
        self.draft = given.pop("draft", False)
        super().__init__(*arguments, **given)
Offer.add_to_class("late", models.TextField())
models.TextField().contribute_to_class(Offer, "later")
for model in (Offer, Cover):
    model.add_to_class("looped", models.TextField())
Offer(price_currency="", draft=True, looped=1, late=1, later=1, a=1)  # ! a
""",
    "expected to raise": """
def test(self):
    with self.assertRaisesMessage(TypeError, ""):
        Book(a=1)
    with pytest.raises(TypeError):
        Book.objects.create(b=1)
    with \\
            pytest.raises(TypeError):
        Book(e=1)
    self.assertRaises(TypeError, lambda: Book(c=1))
    Book(d=1)  # ! d
""",
}


@pytest.mark.parametrize("case", CASES)
def test_only_provable_faults_are_alerts(repo, project, case):
    assert_marked(repo, project, {"shop/__init__.py": "", "shop/models.py": MODELS, "use.py": HEAD + CASES[case]})


def test_an_alert_gives_both_sides_and_the_rest_is_counted(repo, project):
    use = """\
        import shop
        from shop import Volume as Tome
        Tome(titel="", pk=1)  # ! titel
        shop.models.Book.objects.create(**fields)
        get_model().objects.create(a=1)
        {}.update(a=1), client.chat.create(b=1)
    """
    files = {"shop/__init__.py": "from .models import Book as Volume", "shop/models.py": MODELS, "use.py": use}
    result = assert_marked(repo, project, files)
    message = "Model Book has no column titel. Did you mean title?"
    assert result.alerts == [
        DriftAlert("schema", "titel", Use("use.py", 3), Declaration("shop/models.py", 13), message)
    ]
    assert result.checked == {"schema": 2}
    assert result.skip_reasons == {"schema": {"spread or computed write": 1, "model or table not resolved": 1}}


def test_a_project_that_holds_django_itself(repo, project):
    files = {
        "django/__init__.py": "",
        "django/db/__init__.py": "",
        "django/db/models.py": "class Model(metaclass=ModelBase): ...",
        "app.py": "from django.db import models\nclass Tag(models.Model): ...\nTag(a=1)  # ! a",
    }
    assert_marked(repo, project, files)


def test_circles_and_deep_code_end(repo, project):
    files = {
        "a.py": "from b import *\nfrom b import B\nclass A(B): ...\nA(x=1), Missing(x=1)",
        "b.py": "from a import *\nfrom a import A\nclass B(A): ...",
        "deep.py": "x = f()\n" + "x = f(x, k=x)\n" * 2000 + "y" + ".f(a=1)" * 2000,
        "app.py": "from django.db import models\nclass Tag(models.Model): ...\nTag(a=1)  # ! a",
    }
    assert_marked(repo, project, files)
