"""`make cluster-proof`: three nodes in network namespaces. docs/cluster.md gives the method. It needs root."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from tests.cluster_proof import discovery, faults, throughput
from tests.cluster_proof.stage import staged
from tests.support.network import enter_own_network

PARTS = {"faults": faults.run, "throughput": throughput.run, "discovery": discovery.run}


def main():
    parser = argparse.ArgumentParser("python -m tests.cluster_proof")
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--tasks", type=int, default=200, help="how many go through the faults")
    options = parser.parse_args()
    enter_own_network("tests.cluster_proof")
    folder = Path(tempfile.mkdtemp(prefix="fusion-cluster-"))
    print(f"Working in {folder}, which is kept if anything goes wrong.\n", flush=True)
    violations = []
    with staged(folder) as stage:
        for name, run in PARTS.items():
            if options.only in (None, name):
                with stage.board(name) as board:
                    for label, figure in run(board, options):
                        print(f"{label:<64}{figure:>12}", flush=True)
                    violations += board.violations()
    print(f"{'Violations':<64}{len(violations):>12}")
    if violations:
        sys.exit("\n" + "\n".join(violations))
    shutil.rmtree(folder)


main()
