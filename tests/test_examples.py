import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pipelines import SOAK, command, records_in, write
from workflows import trail

pytestmark = pytest.mark.usefixtures("folder")

EXAMPLES = Path(__file__).parent.parent / "examples"


def test_count_open_orders(http_server):
    http_server.answer("/orders", 503, [{"state": "open"}, {"state": "sent"}, {"state": "open"}])
    done = command("run", EXAMPLES / "count-open-orders/flow.lobster", "--var", f"api={http_server.url}")
    assert done.stdout == b"2 of 3 orders are open.\n"


@pytest.mark.parametrize("file", ["flow.lobster", "flow.json"])
@pytest.mark.parametrize(("statuses", "code"), [((502, 200), 0), ((204,), 1)])
def test_deploy(http_server, file, statuses, code):
    write("origin/Makefile", "test build deploy:\n\techo $@ >> ../trail\n")
    git = "git -c user.name=t -c user.email=t@example.com -C origin"
    setup = f"{git} init; {git} add .; {git} commit -m one; git clone origin shop; {git} commit --allow-empty -m two"
    subprocess.run(setup, shell=True, check=True, capture_output=True)
    http_server.answer("/health", *statuses)
    done = command(
        "run", EXAMPLES / "deploy" / file, "--var", "checkout=shop", "--var", f"health={http_server.url}/health"
    )
    assert (done.returncode, trail()) == (code, ["test", "build", "deploy"])
    assert subprocess.check_output(["git", "-C", "shop", "log", "-1", "--format=%s"]) == b"two\n"


def test_monthly_export(smtp_server):
    rows = 1_000_000 if SOAK else 2000
    shutil.copytree(EXAMPLES / "monthly-export", ".", dirs_exist_ok=True)
    subprocess.run([sys.executable, "make_data.py", str(rows)], check=True)
    server = ["--var", f"smtp_host={smtp_server.host}", "--var", f"smtp_port={smtp_server.port}"]
    paused = command("run", "flow.lobster", "--var", "salt=pepper", *server)
    assert (paused.returncode, smtp_server.mails) == (3, [])
    assert f"Tell audit@example.com that {rows} orders are ready?".encode() in paused.stdout
    assert command("resume", "last", "--approve", "yes").returncode == 0
    (mail,) = smtp_server.mails
    assert mail.recipients == ["audit@example.com"]
    export = records_in("export.jsonl")
    assert (len(export), sorted(export[0])) == (rows, ["cents", "customer", "id"])
