import os
import shutil

import pytest
from contexts import Context, act, spliced
from hypothesis import example, given, settings
from hypothesis import strategies as st

from headrace.workflow.results import StepFailed

pytestmark = pytest.mark.usefixtures("folder")

PIECES = [
    *"'\"\\`$ \t\n;&|<>(){}[]*?~#!=%-aé\x01\x7f\udcff",
    *["$(touch x)", "`touch x`", "; touch x;", "a[$(touch x)]", "\nEND\n", "\n_headrace_end\n", "${HOME}", "\\\n"],
]
hostile = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)

# Each command, and what it prints.
PLACES = {
    "printf '[%s]' «» a«»b «»«»": "[«»][a«»b][«»«»]",
    "printf '[%s]' '«»' 'a \"«»\" \\«» $«»' \"«»\" \"it's «»\"": '[«»][a "«»" \\«» $«»][«»][it\'s «»]',
    'printf "[%s]" \\«» \\\\«» "\\«»" "\\\\«»" \\\'«» "\\"«»"': "[«»][\\«»][\\«»][\\«»]['«»][\"«»]",
    'a=1; printf "[%s]" $«» "$«»" $a«» "$a«»" «»#b': "[$«»][$«»][1«»][1«»][«»#b]",
    "printf '[%s]' \"$(printf %s. «» '«»' \"«»\" ')')«»\"": "[«».«».«».).«»]",
    'a=`printf %s. «» \'«»\' "\\$0«»" | tail -c 1`; printf %s "$a«»"': ".«»",
    'printf %s "`printf %s. «» \'«»\' \\"«»\\"`"': "«».«».«».",
    'a=`b=\\`printf %s. «»\\`; printf %s "$b"`; printf %s "$a"': "«».",
    'printf %s "${no:-`printf %s. «»`}"; cat <<E; a=`echo «» # b`\n`printf %s. «»`\nE': "«».«».\n",
    "printf '[%s]' ${no:-«»} ${no:-'«»'} ${no-\"«»\"} ${no:-${no:-a«»}}": "[«»][«»][«»][a«»]",
    'printf "[%s]" "${no:-«»}" "${no:-\'«»\'}" "${no:-"«»"}" "${no:-}«»"': "[«»]['«»'][«»][«»]",
    'a=«»b; printf "[%s]" "${a#«»}" "${a#\'«»\'}" "${a%"«»b"}" "${#no}«»"': "[b][b][][0«»]",
    "# it's «»\nprintf %s «» # \"«»\nprintf %s «»": "«»«»",
    "cat <<END\n«» '«»' \"«»\" \\«» \\$ $(printf %s. «») ${no:-«»}\nEND\nprintf %s «»": (
        "«» '«»' \"«»\" \\«» $ «». «»\n«»"
    ),
    "cat <<'END'\n«»\n$HOME `a` \\«» $«» \\\n_headrace_end\nEND\nprintf %s «»": (
        "«»\n$HOME `a` \\«» $«» \\\n_headrace_end\n«»"
    ),
    'cat <<-"A B"; cat <<-\\END; printf %s «»\n\t$a«»\n\tA B\n\t«»\n\tEND\n': "$a«»\n«»\n«»",
    "cat <<END\na\\\nEND\n«»\nEND": "aEND\n«»\n",
    "cat <<'END'\nit's\nEND\nprintf %s «»": "it's\n«»",
    "a=$(cat <<'END'\n«».\nEND\n); printf %s \"$a«»\"": "«».«»",
    'printf %s "$(case a in b) ;; (c) ;; a) printf %s. «»;; esac) «»"': "«». «»",
    'printf %s "$(echo then case a)«»" "$( (printf %s. «») )«»"': "then case a«»«».«»",
    "case «» in «») printf same;; esac; case a«» in «») printf glob;; esac": "same",
    'printf %s $((1 << 2)) «» "$(( $(printf %s «» | wc -l) * 0 ))"': "4«»0",
    "V=«» printenv V; f() { printf %s «» $#; }; f a b; printf %s $#": "«»\n«»20",
    "IFS=a; set -u; printf '[%s]' \\\n «»": "[«»]",
}
BASH_PLACES = {
    r"printf '[%s]' $'a\t«»\n' $'it\'s «»b' $'\«»'": "[a\t«»\n][it's «»b][\\«»]",
    'a=(«» b); cat <<< «»; cat <(printf %s "${a[0]}" «»)': "«»\n«»«»",
    '[[ «» == «» && ( 1 -eq 1 ) && a«» != «» ]] && a=b && printf %s "${a/b/«»}"': "«»",
}


@pytest.fixture(params=["dash", "bash"])
def shell(request):
    return shutil.which(request.param) or pytest.skip(f"{request.param} is not installed")


def printed(shell, command, *values):
    return act("shell", Context(env={"LOBSTER_SHELL": shell}), command=spliced(command, *values)).stdout


def places_for(shell):
    return PLACES | (BASH_PLACES if shell.endswith("bash") else {})


def test_a_value_is_text_in_each_place(shell):
    value = "".join(PIECES)
    for command, expected in places_for(shell).items():
        assert printed(shell, command, *[value] * command.count("«»")) == expected.replace("«»", value), command
    assert not os.listdir()


@given(value=hostile)
@example(value="")
@example(value="*")
@example(value="END")
@settings(max_examples=settings().max_examples // 4)
def test_any_value_is_text(shell, value):
    places = places_for(shell)
    command = "\n".join(f"(\n{command}\n)" for command in places)
    assert printed(shell, command, *[value] * command.count("«»")) == "".join(places.values()).replace("«»", value)
    assert not os.listdir()


SYNTAX = [
    "«»",
    "«»",
    " ",
    "\n",
    *"'\"`\\$(){}#;",
    "$(",
    "${a:-",
    "$((",
    "))",
    "$'",
    "<<E\n",
    "<<'E'\n",
    "\nE\n",
    "echo ",
]


@given(pieces=st.lists(st.sampled_from(SYNTAX), max_size=12))
def test_no_command_however_odd_runs_a_value(shell, pieces):
    command = "echo " + "".join(pieces)
    value = "a[$(touch x)] `touch x`';touch x;'\";touch x;\"\nE\ntouch x\n"
    try:
        printed(shell, command, *[value] * command.count("«»"))
    except StepFailed:
        pass
    assert not os.listdir()


def test_a_list_is_words_or_json(shell):
    items = ["a b", 2, "", {"c": None}]
    assert printed(shell, "printf '[%s]' «»", items) == '[a b][2][][{"c":null}]'
    assert printed(shell, "printf '[%s]' \"«»\" '«»'", ["a"], ["b"]) == '[["a"]][["b"]]'
    assert printed(shell, "set -- «»; echo $#; for a in «»; do echo $a; done", [], [1, 2]) == "0\n1\n2\n"
    assert printed(shell, "V=«» printenv V", ["a", "false"]) == '["a","false"]\n'
    with pytest.raises(StepFailed, match="a list cannot be the file name"):
        printed(shell, "> «» echo", ["a", "false"])


def test_arithmetic_takes_integers(shell):
    assert printed(shell, 'echo $(( («» + 1) * «» )) "$((1 - «»))"', "08\n", 2, -3) == "18 4\n"


@pytest.mark.parametrize(
    "command",
    [
        *["echo $((«»))", 'echo "$(( (1) + ${a:-«»} ))"', "cat <<E\n$((«»))\nE", "((a = «»))", "echo $[«»]"],
        *["echo ${a:«»}", "echo ${a[«»]}", "a[«»]=1", '[[ "«»" -gt 1 ]]', "[[ (1 -eq «») ]]", "for ((a=«»;;))"],
        *["a=([0]=1 [«»]=2)", "b=1 a[«»]=1", "echo >& «»"],
    ],
)
def test_arithmetic_takes_nothing_else(command):
    with pytest.raises(StepFailed, match="must be a whole number"):
        printed("bash", command, "a[$(touch x)]")


@pytest.mark.parametrize(
    ("shell", "command", "value", "words"),
    [
        ("sh", "echo ${«»}", "a", "in the name of"),
        ("sh", "cat <<«»\na", "a", "the word that ends a here-document"),
        ("sh", "((echo a) | cat); echo «»", "a", "arithmetic or two subshells"),
        ("sh", "echo " + "$(" * 100_000 + "«»", "a", "nests this deeply"),
        ("sh", "echo «»", "a\0b", "holds a NUL"),
        ("sh", "echo «»", "\ud800", "not valid Unicode"),
        ("/bin/fish", "echo «»", "a", "POSIX shell"),
    ],
    ids=range(7),
)
def test_what_cannot_stay_text_is_refused(shell, command, value, words):
    with pytest.raises(StepFailed, match=words):
        printed(shell, command, value)


def test_large_values_and_commands(shell):
    value = "it's $(touch x)\n" * 20_000
    assert printed(shell, "printf %s «»; cat <<'E'\n«»\nE", value, value) == f"{value}{value}\n"
    assert printed(shell, f"echo {'a' * 200_000}") == "a" * 200_000 + "\n"


def test_values_are_not_exported(shell):
    assert "s3cret" not in printed(shell, ": «»; env", "s3cret")


def test_a_command_that_is_one_value_is_the_author_s_code(shell):
    assert printed(shell, "«»\n", "echo a; echo b") == "a\nb\n"


def test_usual_habits(shell, folder):
    (folder / "out").mkdir()
    command = "test «» = true && echo 'select(.total >= «»)' > out/«».txt"
    printed(shell, command, True, 50, "a b")
    assert (folder / "out/a b.txt").read_text() == "select(.total >= 50)\n"


def test_a_dollar_quote_adds_nothing_after_a_value(shell):
    assert printed(shell, "echo $'a«»b'", "'").removeprefix("$") == "a'b\n"
