"""Loading a page in a real browser."""

import html
import json
import os
import re
import subprocess
from types import SimpleNamespace

# The pages forbid scripts, so a frame around them does the looking.
FRAME = """<!doctype html><pre id="seen"></pre><script>
function look(frame) {
  const page = frame.contentDocument;
  seen.textContent = JSON.stringify({
    text: page.body.innerText,
    charts: [...page.images].filter(image => image.naturalWidth > 0).map(image => image.alt),
    broken_charts: [...page.images].filter(image => image.naturalWidth == 0).length,
    scripts: page.scripts.length,
    overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
  });
}
</script><iframe width="1000" height="800" src="%s" onload="look(this)"></iframe>"""

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]


def open_page(chromium, page, scratch):
    frame = scratch / "frame.html"
    frame.write_text(FRAME % page.resolve().as_uri())
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [chromium, "--headless", *QUIET, *as_root, f"--user-data-dir={scratch / 'profile'}"]
    command += ["--allow-file-access-from-files", "--dump-dom", frame.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = re.search(r'<pre id="seen">(.*?)</pre>', dom, re.DOTALL).group(1)
    return SimpleNamespace(**json.loads(html.unescape(seen)))
