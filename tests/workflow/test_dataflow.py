"""Dataflows: templates, references, variables, conditions, loops and failures."""

import json
import random
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from textwrap import dedent
from threading import Thread

import pytest
import yaml
from pipelines import command, write

import headrace
from headrace.diagnostics import Source
from headrace.document.scalars import plain
from headrace.formats import dataflow

pytestmark = pytest.mark.usefixtures("folder")

HOSTILE = 'it\'s "$(touch x)"; {{ 6 * 7 }}\n-- ${HOME}'


@pytest.fixture
def run(capfd):
    """Gives the lines that a flow prints. Its stderr is left in `run.log`."""

    def run(text, state="completed", /, **kwargs):
        run.result = headrace.run(write("flow.yaml", dedent(text)), kwargs)
        printed, run.log = capfd.readouterr()
        assert run.result.state == state, run.result.errors
        return printed.splitlines()

    return run


def load(text):
    return dataflow.load(dataflow.parse(Source(dedent(text), "flow.yaml")))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a: {{ x }}  # note", "{{ x }}"),
        ("a: {{ {'k': {'l': '}} # '}} }} b", "{{ {'k': {'l': '}} # '}} }} b"),
        ('a: "{{ x|default("y: z") }}"', '{{ x|default("y: z") }}'),
        ("a: [{{ x }}, {k: {{ y }}}]", ["{{ x }}", {"k": "{{ y }}"}]),
        ("a: {% if x %}é{% endif %}", "{% if x %}é{% endif %}"),
        ("a: {k: {l: off}}", {"k": {"l": "off"}}),
        ("a: |\n  {{ x\n  }} ${HOME}\n", "{{ x\n}} ${HOME}\n"),
    ],
)
def test_spans_are_opaque_to_yaml(text, value):
    assert plain(dataflow.parse(Source(text, "flow.yaml"))) == {"a": value}


def test_no_text_breaks_the_parser():
    choose = random.Random(7).choices
    for _ in range(2000):
        text = "".join(choose(["{{", "}}", "{%", "%}", "{", "}", "'", '"', "\\", "a", ": ", "\n", " #"], k=8))
        try:
            dataflow.parse(Source(text, "flow.yaml"))
        except headrace.Refused:
            pass


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("{{ kwargs.n }}", 7),
        ("'{{ kwargs.n }}'", "7"),
        ("{{ kwargs.n }}.5", 7.5),
        ("{{ kwargs.n }}: x", None),
        ("{{ 'a: b # c' }}", "a: b # c"),
        ("{{ '[1, no]' }}", [1, "no"]),
        ("{{ '[1] [2]' }}", "[1] [2]"),
        ("{{ '{{ x }}' }}", "{{ x }}"),
        ("{{ kwargs.absent }}", ""),
        ("{{ kwargs.items|default(2) }}", 2),
        ("{{ range(2) }}", [0, 1]),
        ("{{ {'a': 1}|dictsort }}", [["a", 1]]),
        ("{{ ['<'|e] }}", ["&lt;"]),
        ("{% if n %}True{% endif %}", True),
        ('"{{ true }} {{ none }} {{ [1] }}"', "True None [1]"),
        ('"{{ x|default(\\"y\\") }}"', "y"),
        ("'{{ x|default(''y'') }}'", "y"),
        ("'{{ x|default('') }}'", ""),
        ("|\n      {{ n }}\n", "7"),
        ("|\n      ${n}\n", "${n}\n"),
    ],
)
def test_what_a_value_becomes(run, written, value):
    flow = f"variables:\n  v: {written}\nsteps:\n  - params: '{{{{ [v]|tojson }}}}'\n"
    if value is None:
        with pytest.raises(headrace.Refused):
            load(flow)
    else:
        assert json.loads(*run(flow, n="7")) == [value]


def test_references(run):
    assert run("""
        variables: {codes: {404: gone}, which: "1", rows__ref: steps.load.data}
        jobs:
          - name: a
            steps:
              - {name: "1", params: {output: named, silent: True}}
              - {name: load, action: set, params: {data: [{city: Ely}]}}
              - params: {output__ref: "steps.{{ which }}.data"}
              - params: {output__ref: rows.0.city}
              - params__ref: codes.404
              - params: "{{ job.step.load.data[0].city }} {{ steps.load.metrics[0]|list }}"
          - name: b
            variables: {step: mine}
            steps:
              - {params: {output: here, silent: True}}
              - params: "{{ jobs.steps.0.data }} {{ step }} {{ jobs.a.pass }} {{ jobs.b.pass }} {{ jobs.a.data }}"
              - params__ref: steps.0.metrics.0.rvrdata.dataflow.action.output.size
    """) == [
        "named",
        "Ely",
        "gone",
        "Ely ['rvrdata.dataflow.action.duration', 'rvrdata.dataflow.action.fail_count']",
        "here mine True None {}",
        "4",
    ]


def test_a_name_written_twice_means_the_latest_that_started(run):
    assert run("""
        steps:
          - {name: x, action: set, params: 1}
          - params: {{ steps.x.data }}
          - {name: x, action: set, params: 2}
          - {name: x, action: set, params: 3, condition: False}
          - params: {{ steps.x.data }}
    """) == ["1", "2"]


def test_a_reference_passes_the_value_itself(run):
    write("identity.py", "def of(value):\n    return id(value)\n")
    assert run("""
        steps:
          - {action: set, params: {data: {{ range(50)|list }}}}
          - {action: set, params: {data__ref: steps.0.data}}
          - {action: python.call, params: {function: "identity:of", input__ref: steps.0.data}}
          - {action: python.call, params: {function: "identity:of", input__ref: steps.1.data}}
          - params: {{ steps.2.data == steps.3.data }}
    """) == ["True"]


def test_state_that_is_kept_does_not_change_afterwards(run):
    assert run("""
        steps:
          - {name: a, action: set, params: {data__ref: jobs.0.data}, cache: {alias: k, target: job}}
          - {name: b, action: set, loop: [1, 2], pause: 0, params: {data: {{ steps.b.results }}}}
          - params: "{{ steps.a.data }} {{ jobs.0.data }} {{ steps.b.results }}"
    """) == ["{} {'k': {}} [[], [[]]]"]


def test_variables(run):
    flow = """
        variables: {who: root, late: "{{ who }}!"}
        pipelines:
          - variables: {before: "{{ who }}", who: "{{ who }}/pipeline"}
            condition: {{ who == 'root/pipeline' }}
            steps:
              - params: "{{ before }} {{ who }} {{ late }} {{ extra }} {{ kwargs.who }}"
              - variables: {twice: {{ item * 2 }}, big: {{ twice > 2 }}, unused: {{ 1 / 0 }}}
                loop: [1, 2]
                condition: {{ big }}
                params: {{ twice if big else unused }}
              - variables: {n: 1, m: 1}
                action: set
                params: {data: {m: 2}}
                output: {set_parent_variables_enabled: True}
              - {variables__ref: steps.2.data, params: "{{ n }} {{ m }} {{ jobs.0.variables.n }}"}
    """
    assert run(flow, who="given", extra="bare") == ["root root/pipeline root! bare given", "4", "1 2 1"]


def test_a_variable_that_needs_itself_fails(run):
    run("variables: {a__ref: b, b__ref: a}\nsteps: [{params__ref: a}]", "failed")


@pytest.mark.parametrize("false", ["False", "null", "0", "''", "[]", "'NONE'", "'0'", "'{{ [] }}'", "{{ kwargs.x }}"])
def test_what_is_false(run, false):
    flow = f"""
        steps:
          - {{name: a, condition: {false}, params: "{{{{ 1 / 0 }}}}"}}
          - {{name: b, condition: {false}, skip_warning: "true"}}
          - {{condition: "no", params: "{{{{ steps.a.pass }}}} {{{{ steps.a.skipped }}}} {{{{ steps.a.runs }}}}"}}
    """
    assert run(flow) == ["True True 0"]
    assert "`a` is skipped" in run.log
    assert "`b`" not in run.log


def test_after_a_failure_only_handlers_run(run):
    flow = """
        stages:
          - jobs:
              - steps:
                  - {name: early, condition: on_error, params: early}
                  - {name: bad, params: "{{ 1 // 0 }}"}
              - condition: {{ 1 / 0 }}
                steps: [{params: never}]
          - variables: {broken: {{ stages.0.jobs.0.steps.bad.data.rows }}}
            jobs:
              - steps:
                  - params: never
                  - {condition: on_error, params: "{{ stages.0.jobs.0.steps.early.skipped }} {{ stages.0.fail }}"}
              - condition: on_error
                steps:
                  - params: {{ 'zero' in stages.0.jobs.0.steps.bad.error }}
                  - {condition: on_error, params: nested}
    """
    assert run(flow, "failed") == ["True True", "True", "nested"]
    assert run.result.errors[0].place.line == 6


def test_a_variable_that_fails_is_handled(run):
    assert run("variables: {a: {{ b }}}\nsteps: [{params: no}, {condition: on_error, params: h}]", "failed") == ["h"]


def test_ignored_failures(run):
    assert run("""
        jobs:
          - {ignore_fail: True, steps: [{action: force_fail}, {params: never}]}
          - {condition: False, steps: [{params: never}]}
          - steps:
              - {ignore_fail: True, action: no.such}
              - {ignore_fail: True, params: {outptu: 1}}
              - {ignore_fail: True, params: "{{ oops( }}"}
              - {ignore_fail: True, condition: {{ nothing }}}
              - {ignore_fail: True, action: force_pass, cache: {alias: a, source: nowhere}}
              - {ignore_fail: True, loop: 5}
              - {condition: on_error, params: never}
              - params: "{{ jobs.0.pass }} {{ jobs.1.steps.0.skipped }}"
              - params: "{% for n in range(6) %}{{ steps[n].fail|int }}{% endfor %}"
    """) == ["False True", "111111"]


def test_loops(run):
    assert run("""
        variables: {names: [a, b], none: []}
        steps:
          - {loop: names, pause: 0, params: {{ item }}}
          - {loop: "[1]", params: {{ item + 1 }}}
          - {loop__ref: none, params: never}
          - {loop: [1, 2, 3], condition: {{ item == 2 }}, pause: 600, params: {{ item }}}
          - {name: k, loop: [1, 0, 1], condition: True, ignore_fail: True, pause: 0, action: set, params: {{2//item}}}
          - {name: w, while: True, condition: True, ignore_fail: True, pause: 0, params: {{ 1 // (1 - steps.w.runs) }}}
          - params: "{{ steps.k.results }} {{ steps.w.data }} {{ steps.w.response }} {{ steps.2.pass }}"
    """) == ["a", "b", "2", "2", "1", "[2, None, 2] 1 None True"]
    assert "run 1 of the step `k` failed" in run.log


def test_cache(run):
    assert run("""
        steps:
          - {name: a, action: set, params: 5, cache: [{alias: n}, {alias: all, source: steps.a.data, target: pipeline}]}
          - params: "{{ steps.a.data }} {{ steps.a.response }} {{ pipelines.0.data.all.n }}"
    """) == ["{'n': 5} 5 5"]


def test_show_context(run):
    flow = """
        variables: {api_token: hunter22, url: "x?t={{ api_token }}"}
        steps:
          - action: set
            params: {data: [first, second]}
            output:
              show_context:
                - {show_vars: True, show_data: True, show_step: True}
                - {ref: steps.0.data, show_data: True, show_data_count: -1, show_context_filename: out/all.yaml}
                - {ref: steps.9, show_ref_warnings: True}
    """
    report, absent = yaml.safe_load_all("\n".join(run(flow)))
    assert report["variables"]["url"] == {"type": "str", "value": "x?t=***"}
    assert report["data"] == {"type": "list", "value": ["first"]}
    assert report["step"]["action"] == "set"
    assert "no `9`" in absent["warning"]
    assert yaml.safe_load(Path("out/all.yaml").read_text())["data"]["value"] == ["first", "second"]


def test_secrets_are_masked_in_errors(run):
    run("variables: {db: {password: hunter22}}\nsteps: [{action: txt.read, params: {{ db.password }}}]", "failed")
    assert "hunter22" not in run.result.errors[0].render()


def test_values_stay_text(run):
    flow = """
        variables:
          insert: "insert into t values ('{{ kwargs.text }}'{% for n in [1] %}, {{ n }}{% endfor %})"
          db: sqlite:///a.db
        steps:
          - {action: rvrsql.execute, params: {database_url: {{ db }}, sql_statement: "create table t (a, b)"}}
          - {action: rvrsql.execute, params: {database_url: {{ db }}, sql_statement: {{ insert }}}}
          - {action: rvrsql.execute, params: {database_url: {{ db }}, sql_statement: select * from t}}
          - {action: shell.run, params: "printf %s {{ steps.2.data.scalar() }}"}
          - {action: json.write, params: {filename: out, data: [{{ steps.3.data.stdout }}, {{ steps.2.data[0].b }}]}}
    """
    run(flow, text=HOSTILE)
    assert json.loads(Path("out").read_text()) == [HOSTILE, 1]
    assert not Path("x").exists()


def test_a_variable_may_be_a_folder_that_values_stay_in(run, folder):
    flow = f"""
        variables: {{out: "{folder}/out", stem: "{{{{ out }}}}/{{{{ kwargs.site }}}}"}}
        steps: [{{action: txt.write, params: {{filename: "{{{{ stem }}}}.txt", data: a}}}}]
    """
    run(flow, site="weir")
    run(flow, "failed", site="../up")
    assert [path.name for path in folder.rglob("*.txt")] == ["weir.txt"]


def test_requests(run):
    class Echo(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = self.rfile.read(int(self.headers["Content-Length"])).decode()
            body = json.dumps([self.path, sent, self.headers["Authorization"]]).encode()
            self.send_response(404 if "gone" in self.path else 200)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    flow = """
        steps:
          - action: requests.post
            params: {url: "{{ base }}/{{ 'a b?' }}", params: {q: 1}, data: {k: v}, auth: [me, hunter22], timeout: 9.5}
          - {action: requests.post, ignore_fail: True, params: {url: "{{ base }}/gone", json: [1]}}
          - params: "{{ steps.0.data.json() }} {{ steps.1.data.status_code }} {{ steps.1.data.json.1 }}"
    """
    with HTTPServer(("127.0.0.1", 0), Echo) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            printed = run(flow, base=f"http://127.0.0.1:{server.server_port}")
        finally:
            server.shutdown()
    assert printed == ["['/a%20b%3F?q=1', 'k=v', 'Basic bWU6aHVudGVyMjI='] 404 [1]"]


def test_the_other_formats_actions(run):
    write("inner.yaml", "steps: [{action: set, params: {data: [{{ kwargs.n + 1 }}]}}]")
    assert run("""
        steps:
          - {action: workflow.run, params: {file: inner.yaml, args: {n: 1}}}
          - {action: jq.transform, params: {expression: "{n: .[0]}", input__ref: steps.0.data}}
          - {action: template.render, params: {template: "<{{ input }}>", input__ref: steps.1.data}}
          - {action: shell.run, ignore_fail: True, params: {command: cat; exit 3, input__ref: steps.1.data}}
          - action: {{ 'output' }}
            params: "{{ steps.2.data }} {{ steps.3.data.json.n }} {{ steps.3.data.exit_code }}"
    """) == ['<{"n":2}> 2 3']


def test_files(run):
    assert run("""
        steps:
          - {action: json.write, params: {filename: a.json, data: {b: 1.0, a: é}, sort_keys: True, indent: 1}}
          - {action: text.read, params: a.json}
          - {action: csv.write, loop: [1, 2], pause: 0, params: {filename: a.csv, mode: a, data: [{n: {{ item }}}]}}
          - {action: csv.read, params: {filename: a.csv, fieldnames: [m]}}
          - params: "{{ steps.0.data }} {{ steps.1.data|tojson }} {{ steps.3.data|map(attribute='m')|join }}"
          - params: {{ steps.0.metrics.0['rvrdata.dataflow.action.json.write.file_count'] }}
    """) == [r'a.json "{\n \"a\": \"\\u00e9\",\n \"b\": 1.0\n}" n12', "1"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("steps: []\njobs: []", "both"),
        ("jobs: [{name: a}]", "needs `steps`"),
        ("jobs: [{stages: [], steps: []}]", "no key `stages`"),
        ("steps: {a: 1}", "must be a list"),
        ("steps: [hello]", "must be a map"),
        ("steps: [{name__ref: a}]", "no key `name__ref`"),
        ("steps: [{params: {output: a, output__ref: b}}]", "both `output` and"),
        ("steps: [{loop: [], while: b}]", "both `loop` and `while`"),
        ("steps: [{params__ref: [a]}]", "must be a reference"),
        ("steps: [{variables: [a]}]", "must be a map"),
        ("steps: [{pause: -1}]", "`pause`"),
        ("steps: [{cache: {alias: a, functions: []}}]", "no key `functions`"),
        ("steps: [{cache: [{target: job}]}]", "`alias`"),
        ("steps: [{cache: {alias: a, target: root}}]", "target"),
        ("steps: [{output: hello}]", "must be a map"),
        ("steps: [{output: {show_context: [{show: 1}]}}]", "no key `show`"),
        ("steps: [{action: jq.transform, params: '.['}]", "jq"),
    ],
)
def test_mistakes_in_the_shape_are_refused(text, words):
    with pytest.raises(headrace.Refused) as caught:
        load(text)
    (found,) = caught.value.diagnostics
    assert words in found.message
    assert found.place


def test_every_mistake_is_reported_with_its_line():
    with pytest.raises(headrace.Refused) as caught:
        load("steps:\n  - params: {{ kwargs.a }}\n    condtion: x\n  - 5\n")
    assert [(found.place.line, found.place.column) for found in caught.value.diagnostics] == [(3, 5), (4, 5)]
    assert caught.value.diagnostics[0].help == "did you mean `condition`?"


def test_what_would_fail_a_step_is_a_warning():
    warnings = load("""
        variables: {town: Ely}
        steps:
          - action: json.raed
          - action: json.read
          - params: {{ twon }}
          - params__ref: steps.nope.data
          - params: {{ steps.last.data }}
          - params: {{ town|uper }}
          - params: "{{ a|default(1) }} {{ b if b is defined }} {% for c in [] %}{{ c }}{{ loop.index }}{% endfor %}"
          - {action: set, params: {data: {d: 1}}, output: {set_parent_variables_enabled: True}}
          - {name: last, loop: [1], params: "{{ d }} {{ item }} {{ steps.last.runs }} {{ steps.keys()|list }}"}
    """).warnings
    codes = ["unknown-action", "missing-field", "unresolved-name", "unresolved-name", "later-step", "bad-template"]
    assert [(warning.place.line, warning.code) for warning in warnings] == list(enumerate(codes, 4))


def test_a_config_file():
    write("conf/a.yaml", "dataflow: flow.yaml\nvariables: {n: 2, m: {{ n + 1 }}}\nsteps: [{action: force_fail}]")
    write("conf/flow.yaml", "steps: [{params: '{{ kwargs.m + 1 }} {{ n }}'}]")
    assert dataflow.read_config("conf/a.yaml") == ({"n": 2, "m": 3}, "conf/flow.yaml")
    assert command("run", "-cf", "conf/a.yaml", "--n=x").stdout == b"4 x\n"


def test_a_resumed_run_repeats_nothing_and_keeps_values_as_text():
    flow = """
        variables: {unit: kg}
        jobs:
          - steps:
              - action: set
                params: {data: {say: "printf %s {{ kwargs.text }} > said"}}
                output: {set_parent_variables_enabled: True, show_context: [{}]}
              - {name: shaky, loop: [1, 0], pause: 0, ignore_fail: True, params: "shaky {{ 1 // item }}"}
              - {name: each, loop: [a, b, c], pause: 0, action: shell.run, params: "cat {{ item }} >> seen"}
              - {action: shell.run, params: {{ say }}}
          - condition: {{ jobs.0.pass }}
            steps:
              - params: "{{ jobs.0.steps.each.runs }} {{ unit }} {{ jobs.0.steps.shaky.results }}"
              - {condition: on_error, params: handled}
    """
    write("flow.yaml", dedent(flow))
    for name in "ac":
        write(name, name)
    first = command("run", "flow.yaml", "--text", HOSTILE)
    assert (first.returncode, first.stdout.splitlines()[-1]) == (1, b"shaky 1")
    write("b", "b")
    second = command("resume", "last")
    assert (second.returncode, second.stdout) == (0, b"3 kg ['shaky 1', None]\n")
    assert (Path("seen").read_text(), Path("said").read_text()) == ("abc", HOSTILE)


def test_jinja_is_imported_only_for_a_template():
    write("flow.yaml", "steps: [{params: a}, {params__ref: steps.0.data, loop: [1], condition: True}]")
    program = "import headrace, sys; headrace.run('flow.yaml'); assert 'jinja2' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
