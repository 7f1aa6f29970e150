"""The template action, and the sandbox that it shares with dataflows."""

from types import SimpleNamespace

import pytest

from headrace.document import BadField
from headrace.workflow import jinja
from headrace.workflow.actions import action_named
from headrace.workflow.results import StepFailed
from headrace.workflow.values import MISSING, Hole, parts_of

Template = action_named("template")


def rendered(template, given=MISSING, **values):
    return Template.of({"template": template, "values": values}).run(SimpleNamespace(input=given)).text


def parts(text, **names):
    template = jinja.Template(text, jinja.Sandbox(keep_trailing_newline=True))
    return parts_of(template.render(lambda name: names.get(name, MISSING)))


@pytest.mark.parametrize(
    ("template", "given", "text"),
    [
        ("n={{input}}\n", 3, "n=3\n"),
        ("{{ input }}", {"a": [1, None, True], "é": "<b>"}, '{"a":[1,null,true],"é":"<b>"}'),
        ("{{ input }} {{ input is none }}", None, "null true"),
        ("<p>{{ input }}</p>", "<i> & {{ 6 * 7 }}", "<p><i> & {{ 6 * 7 }}</p>"),
        ("{{ input.items }} {{ input.keys()|join }}", {"items": 2}, "2 items"),
        ("{{ input.404 }}", {"404": "gone"}, "gone"),
        ("{{ input|map('upper') }}", ["a"], '["A"]'),
        ("{{ input.a.b|default('none') }}", {}, "none"),
        ("{{ input.json().a }}{{ input.json.a }}", {"json": {"a": 1}}, "11"),
        ("{% set seen = [] %}{% for n in input %}{% set _ = seen.append(n) %}{% endfor %}{{ seen }}", [1], "[1]"),
        ("{% macro b(x) %}[{{ x }}]{% endmacro %}{{ b(input) }}", 1, "[1]"),
        ("{% autoescape true %}<p>{{ input }}{% endautoescape %}", "<", "<p>&lt;"),
    ],
)
def test_rendering(template, given, text):
    assert rendered(template, given) == text


def test_further_names():
    assert rendered("{{ input }} {{ unit }}", 4, unit="kg") == "4 kg"


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("{{ nothing }}", "'nothing' is undefined"),
        ("a {{ [nothing] }}", "'nothing' is undefined"),
        ("{{ input.values }}", "no key `values`"),
        ("{{ input.list.append(2) }}", "unsafe"),
        ("{{ input.list.__class__ }}", "unsafe"),
        ("{{ 1 // 0 }}", "by zero"),
        ("{{ 'a'.upper }}", r"add `\(\)`"),
        ("{% include 'other' %}", "failed"),
        ("{{ oops", "not a valid template"),
    ],
)
def test_failures(template, words):
    given = {"list": [1]}
    with pytest.raises(StepFailed, match=words):
        rendered(template, given)
    assert given == {"list": [1]}


@pytest.mark.parametrize("template", ["{{ a", "{% for %}", "{{ a|no_such_filter }}", "{{" + "(" * 50_000])
def test_bad_jinja_is_refused_at_load(template):
    with pytest.raises(BadField):
        Template.check({"template": template})


def test_values_are_told_from_the_authors_text():
    text = "a{% if on %}b{% endif %}{% for x in xs %} {{ x }}{% endfor %}{{ 'c' }}"
    assert parts(text, on=True, xs=["'", 2]) == ("ab ", Hole("'", "'"), " ", Hole(2, "2"), Hole("c", "c"))


def test_a_filter_block_does_not_turn_a_value_into_the_authors_text():
    assert parts("a {% filter upper %}b{{ x }}{% endfilter %}", x=";c") == ("a ", Hole("B;C", "B;C"))
