"""Drives the output of `build --out` through ClusterFuzz's own client. `.ci/clusterfuzz` runs it."""

import os
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

# The client holds code that talks to Google's cloud.
if Path("/proc/net/route").read_text().splitlines()[1:]:
    sys.exit("error: this must run without a network; use .ci/clusterfuzz")

import clusterfuzz.environment
import clusterfuzz.fuzz
import clusterfuzz.stacktraces
from clusterfuzz._internal.crash_analysis import crash_analyzer

PLAIN, SANITIZED = (os.path.join(folder, "switchboard") for folder in sys.argv[1:3])


class Client(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name)
        variables = mock.patch.dict(os.environ, FUZZ_INPUTS_DISK=scratch.name)
        variables.start()
        self.addCleanup(variables.stop)
        clusterfuzz.environment.Environment("libfuzzer", "address", PLAIN).__enter__()
        self.engine = clusterfuzz.fuzz.get_engine("libFuzzer")

    def folder(self, name, *inputs):
        folder = self.scratch / name
        folder.mkdir(exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / str(number)).write_bytes(data)
        return str(folder)

    def fuzz(self, *arguments, seconds=600):
        options = self.engine.prepare(self.folder("corpus"), PLAIN, os.path.dirname(PLAIN))
        options.arguments += ["-seed=1", *arguments]
        # As in ClusterFuzzLite. The step would keep its result in a cloud bucket.
        options.analyze_dictionary = False
        return self.engine.fuzz(PLAIN, options, self.folder("found"), seconds)

    def crash(self, fault, data=None, binary=PLAIN):
        """Reproduces a fault, and gives what ClusterFuzz would file it under."""
        os.environ["FAULTS"] = fault
        path = os.path.join(self.folder("input", data or fault.encode()), "0")
        limits = {"hang": ["-timeout=1"], "hoard": ["-rss_limit_mb=100"]}.get(fault, [])
        result = self.engine.reproduce(binary, path, limits, 600)
        self.assertTrue(crash_analyzer.is_crash(result.return_code, result.output), result.output)
        self.assertTrue(crash_analyzer.is_memory_tool_crash(result.output), result.output)
        return parse(result.output)

    def test_only_the_binary_is_recognised_as_a_target(self):
        self.assertEqual(clusterfuzz.fuzz.get_fuzz_targets(os.path.dirname(PLAIN)), [PLAIN])

    def test_the_options_dictionary_and_seeds_are_taken_up(self):
        dictionary = Path(PLAIN + ".dict").read_bytes()
        options = self.engine.prepare(self.folder("corpus"), PLAIN, os.path.dirname(PLAIN))
        expected = ["-max_len=64", "-timeout=20", "-rss_limit_mb=1024", f"-dict={PLAIN}.dict"]
        self.assertCountEqual(options.arguments, expected)
        self.assertEqual(contents(self.folder("corpus")), [b"a", b"bb"])
        self.assertEqual(Path(PLAIN + ".dict").read_bytes(), dictionary, "it had to be corrected")

    def test_a_session_gives_statistics_and_merges_its_finds_back(self):
        result = self.fuzz("-runs=20000", "-use_value_profile=1")
        stats = result.stats
        self.assertEqual(result.crashes, [], result.logs)
        self.assertNotIn("WARNING", result.logs)
        self.assertEqual(stats["number_of_executed_units"], 20000)
        self.assertEqual(stats["dict_used"], 1)
        for name in ["startup_crash_count", "corpus_crash_count", "log_lines_unwanted"]:
            self.assertEqual(stats[name], 0, name)
        for name in ["average_exec_per_sec", "peak_rss_mb", "new_units_added", "new_features"]:
            self.assertGreater(stats[name], 0, name)
        self.assertTrue(
            0 < stats["initial_edge_coverage"] < stats["edge_coverage"] < stats["edges_total"], stats
        )
        self.assertEqual(len(contents(self.folder("corpus"))), 2 + stats["new_units_added"])

    def test_a_session_ends_by_itself_when_its_time_is_up(self):
        result = self.fuzz(seconds=1)
        self.assertEqual((result.crashes, result.timed_out), ([], False), result.logs)

    def test_a_session_under_fork_gives_statistics_too(self):
        result = self.fuzz("-fork=2", "-runs=20000")
        self.assertEqual(result.crashes, [], result.logs)
        self.assertEqual(result.stats["number_of_executed_units"], 20000)
        self.assertEqual(result.stats["startup_crash_count"], 0)
        for name in ["log_lines_from_engine", "edges_total", "new_units_added"]:
            self.assertGreater(result.stats[name], 0, name)

    def test_under_fork_a_failure_that_is_ignored_does_not_hide_a_crash(self):
        os.environ["FAULTS"] = "huge,index"
        self.folder("corpus", b"huge")
        result = self.fuzz("-fork=2", "-runs=10000000")
        [crash] = result.crashes
        self.assertEqual(Path(crash.input_path).read_bytes()[:5], b"index", result.logs)
        self.assertEqual(parse(crash.stacktrace)[0], "ASSERT", result.logs)

    def test_a_corpus_is_pruned_past_a_crashing_input(self):
        os.environ["FAULTS"] = "segv"
        corpus = self.folder("corpus", b"a", b"a", b"b", b"segv")
        kept, found = self.folder("kept"), self.folder("found")
        result = self.engine.minimize_corpus(PLAIN, [], [corpus], kept, found, 600)
        self.assertEqual((contents(kept), contents(found)), ([b"a", b"b"], [b"segv"]))
        self.assertGreater(result.stats["edge_coverage"], 0)

    def test_a_crash_is_found_reproduced_and_minimized(self):
        os.environ["FAULTS"] = "index"
        result = self.fuzz("-runs=1000000")
        [crash] = result.crashes
        found = Path(crash.input_path).read_bytes()
        self.assertEqual((result.stats["crash_count"], found[:5]), (1, b"index"), result.logs)
        again = self.engine.reproduce(PLAIN, crash.input_path, crash.reproduce_args, 600)
        self.assertEqual((again.return_code, parse(again.output)), (77, parse(crash.stacktrace)))

        Path(crash.input_path).write_bytes(found + b" and more")
        small = self.scratch / "small"
        self.engine.minimize_testcase(PLAIN, crash.reproduce_args, crash.input_path, str(small), 600)
        self.assertEqual(small.read_bytes(), b"index")

    def test_a_crash_among_the_seeds_is_counted_as_one(self):
        os.environ["FAULTS"] = "binary"
        self.folder("corpus", b"\xff")
        stats = self.fuzz("-runs=100").stats
        self.assertEqual((stats["corpus_crash_count"], stats["startup_crash_count"]), (1, 0))

    def test_each_failure_has_a_fitting_type_and_a_state_of_its_own(self):
        seen = set()
        for fault, kind, in_state in [
            ("index", "ASSERT", "switchboard::fail"),
            ("equal", "ASSERT", "switchboard::fail"),
            ("segv", "UNKNOWN", "switchboard::Wild::touch"),
            ("null", "Null-dereference", "switchboard::fail"),
            ("abort", "Fatal-signal", "switchboard::fail"),
            ("exit", "Unexpected-exit", "switchboard::fail"),
            ("deep", "Stack-overflow", "switchboard::ping\nswitchboard::pong"),
            ("hang", "Timeout", "switchboard"),
            ("huge", "Out-of-memory", "switchboard"),
        ]:
            with self.subTest(fault):
                crash = self.crash(fault)
                self.assertEqual(crash[0], kind)
                self.assertIn(in_state, crash[1])
                self.assertNotIn(crash, seen)
                self.assertEqual(self.crash(fault, fault.encode() + b" of another length"), crash)
                seen.add(crash)
        self.assertEqual(self.crash("hoard")[0], "Out-of-memory")

    def test_a_sanitizer_report_keeps_its_own_type(self):
        kind, _ = self.crash("beyond", binary=SANITIZED)
        self.assertEqual(kind, "Heap-buffer-overflow\nREAD 1")


def parse(output):
    crash = clusterfuzz.stacktraces.StackParser(fuzz_target="switchboard").parse(output)
    return crash.crash_type, crash.crash_state


def contents(folder):
    return sorted(path.read_bytes() for path in Path(folder).iterdir())


# The client uses much that is deprecated.
unittest.main(argv=sys.argv[:1] + sys.argv[3:], warnings="ignore")
