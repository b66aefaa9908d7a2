"""Each mutation operator, through the whole product. In a mistake, «wrong→right» marks what must change."""

import re
import textwrap

import pytest

MISTAKES = {
    "variable": ("def area(width, height):\n    return width * «width→height»", "area(2, 3) == 6"),
    "attribute": (
        """
        class Box:
            def __init__(self, width, height):
                self.width, self.height = width, height

            def area(self):
                return self.width * self.«width→height»
        """,
        "Box(2, 3).area() == 6",
    ),
    "member for local": (
        """
        class Tank:
            def __init__(self):
                self.level = 0

            def fill(self, level):
                «level→self.level» = level * 2
                return self
        """,
        "Tank().fill(4).level == 8",
    ),
    "function": (
        """
        def to_cents(amount):
            return amount * 100

        def from_cents(amount):
            return amount / 100

        def charge(amount):
            return «from_cents→to_cents»(amount)
        """,
        "(charge(3), from_cents(50)) == (300, 0.5)",
    ),
    "stray comma": ("def first(items):\n    head = items[0]«,→»\n    return head", "first([1]) == 1"),
    "missing comma": ("def kinds():\n    return ['red', 'green'«→,» 'blue']", "'green' in kinds()"),
    "result that became a tuple": (
        "def read(s):\n    return len(s), int(s)\n\ndef after(s):\n    «n→_, n» = read(s)\n    return n + 1",
        "after('7') == 8",
    ),
    "self passed again": (
        "class A:\n    def one(self, n):\n        return n\n\n    def two(self):\n        return self.one(«self, →»2)",
        "A().two() == 2",
    ),
    "built-in": ("def top(scores):\n    return «min→max»(scores)", "top([1, 5, 3]) == 5"),
    "method": ("def add(items, more):\n    items.«append→extend»(more)\n    return items", "add([1], [2]) == [1, 2]"),
    "key": (
        'def span(row):\n    start = row["start"]\n    end = row[«"start"→"end"»]\n    return end - start',
        "span({'start': 2, 'end': 9}) == 7",
    ),
    "comparison": ("def adult(age):\n    return age «>→>=» 18", "[adult(n) for n in (17, 18, 19)] == [0, 1, 1]"),
    "and": ("def both(a, b):\n    return a «or→and» b", "(both(1, 0), both(0, 1), both(1, 1)) == (0, 0, 1)"),
    "accumulation": (
        "def total(items):\n    result = 0\n    for item in items:\n        result «=→+=» item\n    return result",
        "total([1, 2, 4]) == 7",
    ),
    "brackets": ("def mean(a, b):\n    return «a + b→(a + b)» / 2", "mean(4, 10) == 7"),
    "upper bound": ("def upto(n):\n    return list(range(1, «n→n + 1»))", "upto(3) == [1, 2, 3]"),
    "index": ("def last(items):\n    return items[«len(items)→len(items) - 1»]", "last('abc') == 'c'"),
    "not": (
        "def label(items):\n    if «items→not items»:\n        return 'empty'\n    return 'full'",
        "(label([]), label([1])) == ('empty', 'full')",
    ),
    "zero is not none": (
        "def first(row, limit=None):\n    if limit«→ is not None»:\n        return row[:limit]\n    return row",
        "(first([1], 0), first([1, 2], 1), first([1])) == ([], [1], [1])",
    ),
    "return": ("def shout(text):\n    «→return »text.upper()", "shout('a') == 'A'"),
    "return a variable": (
        "def squares(n):\n    found = []\n    for i in range(n):\n        found.append(i * i)«→\n    return found»",
        "squares(3) == [0, 1, 4]",
    ),
    "call": ("def shout(text):\n    return text.upper«→()»", "shout('a') == 'A'"),
    "needless call": ("def real(number):\n    return number.real«()→»", "real(2j + 1) == 1"),
    "await": (
        """
        import asyncio

        async def fetch():
            return 2

        async def double():
            value = «→await »fetch()
            return value * 2

        def main():
            return asyncio.run(double())
        """,
        "main() == 4",
    ),
    "discarded result": ("def tidy(text):\n    «→text = »text.strip()\n    return text + '!'", "tidy(' a ') == 'a!'"),
    "f-string": ("def greet(name):\n    return «→f»'Hi {name}'", "greet('Al') == 'Hi Al'"),
    "argument order": (
        "def split(total, size):\n    return divmod(«size, total→total, size»)",
        "split(7, 2) == (3, 1)",
    ),
    "star": ("def call(function, *args):\n    return function(«→*»args)", "call(pow, 2, 3) == 8"),
    "two stars": (
        "def size(width, height):\n    return width * height\n\ndef area(options):\n    return size(«→**»options)",
        "area({'width': 2, 'height': 3}) == 6",
    ),
    "argument with a default": (
        """
        def join(items, separator=","):
            return separator.join(items)

        def row(items, separator):
            return join(items«→, separator=separator») + "."
        """,
        "row('ab', ';') == 'a;b.'",
    ),
    "argument at two callers": (
        """
        def show(cents, symbol):
            return symbol + str(cents)

        def tag(shop, cents):
            return show(cents, shop["symbol"])

        def total(shop, prices):
            return show(sum(prices)«→, shop["symbol"]»)

        def refund(shop, cents):
            return "-" + show(cents«→, shop["symbol"]»)
        """,
        "total({'symbol': '$'}, [1, 2]) == '$3'",
    ),
    "arguments at both ends": (
        """
        def pad(fill, text, width):
            return text.rjust(width, fill)

        def cell(text, width, fill):
            return pad(«→fill, »text«→, width»)
        """,
        "cell('1', 3, '0') == '001'",
    ),
    "items": ("def pairs(table):\n    return [k * v for k, v in table«→.items()»]", "pairs({'abc': 2}) == ['abcabc']"),
    "conversion": ("def label(n):\n    return 'n=' + «n→str(n)»", "label(1) == 'n=1'"),
    "unpacking": (
        """
        def parse(text):
            return int(text), len(text)

        def padded(text):
            number, width = parse(text)
            return str(number).zfill(width)

        def successor(text):
            number«→, _» = parse(text)
            return number + 1
        """,
        "successor('07') == 8",
    ),
    "shared default": (
        """
        def add(item, into=«[]→None»):«→\n            if into is None:\n                into = []»
            into.append(item)
            return into
        """,
        "(add(1), add(2)) == ([1], [2])",
    ),
    "base class never initialised": (
        """
        class Shelf:
            def __init__(self):
                self.books = []

        class Labelled(Shelf):
            def __init__(self, label):«→\n                super().__init__()»
                self.label = label

            def size(self):
                return len(self.books)
        """,
        "Labelled('a').size() == 0",
    ),
    "None iterated": (
        "def count(tags=None):\n    return len([tag for tag in tags«→ or []» if tag])",
        "(count(), count(['a', ''])) == (0, 1)",
    ),
    "None in a condition": (
        "def capped(n, cap=None):\n    if «→cap is not None and »n > cap:\n        return cap\n    return n",
        "(capped(5), capped(5, 3), capped(1, 3)) == (5, 3, 1)",
    ),
    "None called": (
        """
        def work(n, done=None):
            «→if done is not None:\n                »done(n)
            return n + 1
        """,
        "(work(1), work(1, (seen := []).append), seen) == (2, 2, [1])",
    ),
    "missing key": (
        """
        def tally(words):
            counts = {}
            for word in words:
                counts[word] «+= 1→= counts.get(word, 0) + 1»
            return counts
        """,
        "tally('aba') == {'a': 2, 'b': 1}",
    ),
    "attribute never initialised": (
        """
        class Log:
            def __init__(self, name):
                self.name = name«→\n                self.lines = []»

            def add(self, line):
                self.lines.append(line)
                return self
        """,
        "Log('a').add('x').lines == ['x']",
    ),
    "unbound local, for each item anew": (
        """
        def notes(rows):
            found = []
            for row in rows:«→\n                note = None»
                if row > 1:
                    note = "big"
                found.append(note)
            return found
        """,
        "notes([1, 2]) == [None, 'big']",
    ),
    "after a handler": (
        """
        def total(lines, bad):
            result = 0
            for line in lines:
                try:
                    number = int(line)
                except ValueError:
                    bad.append(line)
                «→else:\n                    »result += number
            return result
        """,
        "total(['x', '2'], []) == 2",
    ),
    "dict changed while iterated": (
        """
        def prune(stock):
            for name, count in «stock.items()→list(stock.items())»:
                if not count:
                    del stock[name]
            return stock
        """,
        "prune({'a': 0, 'b': 1}) == {'b': 1}",
    ),
    "list changed while iterated": (
        """
        def prune(items):
            for item in «items→list(items)»:
                if item < 0:
                    items.remove(item)
            return items
        """,
        "prune([-1, -2, 3]) == [3]",
    ),
    "return inside the loop": (
        "def total(items):\n    result = 0\n    for item in items:\n        result += item\n«    →»    return result",
        "total([1, 2]) == 3",
    ),
    "module constant": ("DAYS = «6→7»\n\ndef weeks(n):\n    return n * DAYS", "(DAYS, weeks(2)) == (7, 14)"),
    "run on import": (
        "def table(n):\n    return [i «-→+» 10 for i in range(n)]\n\nTABLE = table(2)",
        "TABLE == [10, 11]",
    ),
    "crash on import": (
        "def scale(size, unit):\n    return divmod(«unit, size→size, unit»)\n\nNONE = scale(0, 4)",
        "NONE == (0, 0)",
    ),
    "closure made on import": (
        """
        def negated(function):
            def wrapper(n):
                «→return »function(-n)
            return wrapper

        class Base:
            def size(self, n):
                return n

        class Flipped(Base):
            def size(self, n):
                return negated(super().size)(n)

        text = negated(str)
        """,
        "(text(1), Flipped().size(2)) == ('-1', -2)",
    ),
}


def version(code, side):
    return textwrap.dedent(re.sub(r"«(.*?)→(.*?)»", rf"\{side}", code, flags=re.DOTALL)).strip() + "\n"


def suite(*checks):
    tests = "".join(f"    def test_{n}(self):\n        assert {check}\n" for n, check in enumerate(checks))
    return f"import unittest\n\nfrom app import *\n\n\nclass Test(unittest.TestCase):\n{tests}"


def search(repo, code, *checks):
    repo.commit()
    repo.write({"app.py": version(code, 1), "test_app.py": suite(*checks)})
    return repo.heal("fix", "--only", "logic", "--apply-suggestions", "--run", "python -m unittest")


@pytest.mark.parametrize("name", MISTAKES)
def test_finds_the_edit(repo, name):
    code, check = MISTAKES[name]
    outcome = search(repo, code, check)
    assert repo.read("app.py") == version(code, 2), outcome.output
    assert outcome.status == 0


@pytest.mark.parametrize(
    ("definition", "uses"),
    [
        (
            "«rate = 2→def rate():\n    return 2»",
            "def tested():\n    return rate«→()» * 2\n\nother = lambda: rate«→()»",
        ),
        (
            "«→async »def rate():\n    return 2",
            "import asyncio\n\nasync def double():\n    return «→await »rate() * 2\n\n"
            "async def other():\n    return «→await »rate() + 1\n\ntested = lambda: asyncio.run(double())",
        ),
    ],
    ids=["became a function", "became a coroutine"],
)
def test_uses_that_no_test_reaches_follow_an_altered_definition(repo, definition, uses):
    uses = f"from rates import rate\n{uses}"
    repo.commit({"rates.py": version(definition, 1), "app.py": version(uses, 1), "test_app.py": suite("tested() == 4")})
    repo.write({"rates.py": version(definition, 2)})
    outcome = repo.heal("fix", "--only", "logic", "--apply-suggestions", "--run", "python -m unittest")
    assert repo.read("app.py") == version(uses, 2), outcome.output


def test_two_faults_are_repaired_together(repo):
    code = "def add(a, b):\n    return a «-→+» b\n\n\ndef shout(text):\n    «→return »text.upper()"
    outcome = search(repo, code, "add(2, 3) == 5", "shout('a') == 'A'")
    assert repo.read("app.py") == version(code, 2), outcome.output


def test_a_mutant_that_leaves_the_suite_red_is_only_mentioned(repo):
    code = "def add(a, b):\n    return a «-→+» b\n\n\ndef name():\n    return 'this'"
    outcome = search(repo, code, "add(2, 3) == 5", "name() == 'that'")
    assert repo.read("app.py") == version(code, 1)
    assert "makes some of the failing tests pass" in outcome.output


def test_other_plausible_patches_are_named(repo):
    code = "def area(width, height):\n    return width * «width→height»"
    outcome = search(repo, code, "area(2, 1) < 4")
    assert repo.read("app.py") != version(code, 1)
    assert "the failing tests too" in outcome.output


def test_a_mutant_that_loses_a_passing_test_gives_way_to_the_next(repo):
    code = "def clamp(n, top):\n    return top if n > top else «top→n»"
    outcome = search(repo, code, "clamp(1, 5) == 1", "clamp(9, 5) == 5")
    assert repo.read("app.py") == version(code, 2), outcome.output


@pytest.mark.parametrize(
    ("code", "check"),
    [
        ("def book(seats):\n    return seats if seat else 0", "book(2) == 2"),
        ("def gross(net, band):\n    return net * band\n\ndef line(net):\n    return gross(net)", "line(3) >= 3"),
        ("def greet(name):\n    return 'Hello ' + name", "greet('Al') == 'Good day Al'"),
    ],
    ids=["undefined name", "argument that is a decision", "value that only the test knows"],
)
def test_makes_nothing_up(repo, code, check):
    outcome = search(repo, code, check)
    assert repo.read("app.py") == version(code, 1)
    assert outcome.status == 1
    assert "Most suspicious lines:\n      app.py:" in outcome.output
