"""A program for campaigns, and what their tests share."""

import json
import time

from harness import SUBJECT, CommandTest

# Each run adds its seed to ./ran. It then does what the file ./on-SEED says, if there is one, and
# otherwise runs a kernel that overruns its table under every third seed.
SCRIPT = """#!/bin/sh
echo "$TILECHECK_SEED" >>ran
[ -f "on-$TILECHECK_SEED" ] && . "./on-$TILECHECK_SEED"
[ $((TILECHECK_SEED % 3)) = 2 ] && exec "$SUBJECT" overrun
exec "$SUBJECT" clean
"""
AWKWARD = """a b 'c' "d" $(touch injected) `touch injected`; %j"""


class CampaignTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write_program("program")

    def write_program(self, name):
        (self.folder / name).write_text(SCRIPT.replace("$SUBJECT", SUBJECT))
        (self.folder / name).chmod(0o755)

    def on_seed(self, seed, commands):
        (self.folder / f"on-{seed}").write_text(commands + "\n")

    def once_on_seed(self, seed, commands):
        self.on_seed(seed, f"rm on-{seed}; {commands}")

    def result(self, folder="tilecheck-campaign"):
        return json.loads((self.folder / folder / "result.json").read_text())

    def campaign(self, *words, status, **options):
        self.stderr = self.tilecheck("campaign", *words, status=status, **options).stderr

    def seeds_run(self):
        return sorted(map(int, (self.folder / "ran").read_text().split()))

    def wait_until(self, condition):
        deadline = time.monotonic() + 100
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)


def counts(result):
    return result["passed"], result["failed"], result["not_run"]


def summary(result):
    return [(p["type"], p["first_seed"], p["seeds"]) for p in result["problems"]]
