"""A user's first steps, with whatever fewtrees this Python has installed. It needs nothing else, on any system."""

import re
import subprocess
import sys
from importlib.resources import files
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

FEWTREES = [sys.executable, "-m", "fewtrees"]


def output_of(*arguments):
    return subprocess.run([*FEWTREES, *arguments], check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def check_the_review_page(draft):
    command = [*FEWTREES, "review", draft, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8", errors="replace") as review:
        try:
            address = next(found[0] for line in review.stderr if (found := re.search(r"http://127.0.0.1:\d+", line)))
            fetch = build_opener(ProxyHandler({})).open
            script = re.search(r'src="/?(static/[^"]+\.js)"', fetch(address).read().decode())[1]
            assert fetch(f"{address}/{script}").headers.get_content_type() == "text/javascript"
        finally:
            review.kill()


package = files("fewtrees")
assert "Colourless" in output_of("demo", "--epochs", "1", "--threads", "1", "-o", "model")
Path("story.txt").write_text("Dúirt sí é.\n", "utf-8")
output_of("parse", "starter", "story.txt", "-o", "draft.conllu")
assert "\tDúirt\t" in Path("draft.conllu").read_text("utf-8")
assert all((package / "starter" / name).is_file() for name in ("NOTICE", "starter-xlmr/manifest.json"))
assert any((package / "review" / "static" / "review").glob("*.js"))
check_the_review_page("draft.conllu")
