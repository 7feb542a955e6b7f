"""Click logs and traces: their statistics, and their replay."""

import bz2
import gzip
import io
import json
import lzma
import random
import shutil
import subprocess
import tarfile

import numpy
import pytest
import reference
from conftest import ROOT, median
from test_workload import SHORT, export, shares

CLICKLOG = ROOT / "../shared/data/clicklog"
HEADER = ["Label", *(f"I{n}" for n in range(1, 14)), *(f"C{n}" for n in range(1, 27))]


def samples(count, seed=1):
    """Each is 26 ids, some missing; the last columns often are."""
    draw = random.Random(seed)
    pools = [[draw.getrandbits(draw.choice([8, 32, 63])) for _ in range(draw.choice([3, 40, 4000]))] for _ in range(26)]
    return [[draw.choice(pool) if draw.random() < (0.9 if table < 23 else 0.4) else None for table, pool in enumerate(pools)]
            for _ in range(count)]


def log_text(rows, separator="\t", spell="{:08x}", header=False, ragged=False, end="\n"):
    lines = [separator.join(["0", "-1", "", *["7"] * 11, *("" if id is None else spell.format(id) for id in row)]) for row in rows]
    return end.join([separator.join(HEADER)] * header + [line.rstrip(separator) if ragged else line for line in lines]) + end


def stats(tool, name, *arguments, **options):
    return json.loads(tool("trace", "stats", name, "--json", *arguments, **options).stdout)


def assert_counts(found, rows, tables=range(26)):
    keys = [f"{table} {row[table]}" for row in rows for table in tables if row[table] is not None]
    assert (found["lookups"], found["distinct_rows"]) == (len(keys), len(set(keys)))
    assert found["reuse_shares"] == pytest.approx(shares(keys))


@pytest.mark.parametrize("form", [
    {}, {"ragged": True}, {"end": "\t\n"}, {"separator": ",", "header": True}, {"separator": ";", "header": True, "end": "\r\n", "ragged": True},
    {"spell": "{}"}, {"spell": "{}.0", "separator": ","}, {"spell": "-{}"}, {"spell": "0x{:X}"}, {"spell": '" {:x}"', "separator": ","},
], ids=str)
def test_a_click_log_in_any_form_has_the_same_lookups(checked, form):
    rows = samples(1500)
    text = log_text(rows, **form)
    assert len(text) > 256 << 10, "it must not fit the reader's buffer"
    (checked.folder / "day_0").write_bytes(b"\xef\xbb\xbf" + text.rstrip("\r\n").encode())
    assert_counts(stats(checked, "day_0"), rows)


LOOKUPS = [(0, 0, 5), (0, 1, 120), (1, 0, 7), (1, 1, 120), (2, 0, 5), (2, 1, 9)]


@pytest.mark.parametrize("header, line", [
    ("# step,table,row\n", "{},{},{}\n"), ("batch,table_id,row_id\n", "{},{},{}\n"), ("step,table,row\r", "{},{},{}\r"),
    ("# step table row\n", "{:.18e} {:.18e} {:.18e}\n"), ("Iteration|Table|Row\n", "{}|{}.0|{}.00\n"),
    ("Run of Monday,,\n,,\nstep,table,row\n", "{},{},{}\n"), ("# made by hand\n", "{},{},{}\n# 7,0,1\n"),
    ("step,table,row\n", "{0},0,-1\n{0},{1},{2}\n"),
], ids=repr)
def test_a_trace_in_any_form_has_the_same_steps(checked, header, line):
    (checked.folder / "t.csv").write_bytes((header + "".join(line.format(*each) for each in LOOKUPS)).encode())
    replayed = export(checked, SHORT + "[workload]\ndistribution = trace\ntrace = t.csv\nrows = 200, 200\n", len(LOOKUPS))
    assert [tuple(each) for each in replayed.tolist()] == LOOKUPS
    assert stats(checked, "t.csv").get("pruned_lookups", 0) == len(LOOKUPS) * ("-1" in line)


def test_a_title_and_missing_ids_in_a_click_log(checked):
    checked.write("log.csv", "Exported on Monday, rack 7\n\nlabel,C1,C2\n0,5,NA\n0,6,7\n1,-1,\\N\n1,null,1.000000e+01\n")
    found = stats(checked, "log.csv")
    assert (found["lookups"], found["ids"], found["unused_columns"]) == (5, "decimal", "label")
    assert stats(checked, checked.write("last.csv", "C1,C2,label\n5,6,0\n"))["lookups"] == 2


@pytest.mark.parametrize("text, message", [
    ('step,table,row\n0,0,"1,234"\n', "field 3, '1,234'"), ('step,table,row\n0,"1,234"\n', "has 2 fields, not 3"),
    ('C1,C2,C3\n"1,234",5\n', "field 1, '1,234'"), ("step,table,row\n0,0,1.23457E+11\n", "field 3, '1.23457E+11'"),
    ("step,table,row\n0,0,1.5\n", "field 3"), ("step,table,row\n0,0,5.000\n", "field 3"), ("step,table,row\n0,0,-2\n", "field 3")], ids=repr)
def test_a_number_that_may_be_another_is_refused(checked, text, message):
    assert message in checked("trace", "stats", checked.write("t.csv", text), status=2).stderr


def test_no_column_is_left_out_in_silence(checked):
    checked.write("log.csv", "click,C1,site_id,C14\n0,1001,bc6da5d7,100\n")
    assert "left out: click,site_id." in checked("trace", "stats", "log.csv").stdout
    checked.run(SHORT + "[workload]\ndistribution = trace\ntrace = log.csv\nsize = 1M\nbatch = 4")
    assert "left out: click,site_id" in checked.last.stderr and "left out: click,site_id" in " ".join(checked.last.stdout.split())


def test_a_tables_name_is_never_counted_as_a_lookup(checked):
    checked.write("app.csv", "time,table,key,latency\n1,users,7,3\n2,items,7,4\n3,users,7,3\n")
    found = stats(checked, "app.csv")
    assert (found["lookups"], found["distinct_rows"]) == (3, 2)
    assert "name its columns table and row" in checked("trace", "stats", "app.csv", "--columns=table,key", status=2).stderr


def test_stats_of_a_profile_stop_where_its_log_ends(checked):
    checked.write("log.csv", "step,table,row\n" + "".join(f"{n // 10},0,{n}\n" for n in range(1000)))
    profile = checked.write("p.ini", "[workload]\ndistribution = trace\ntrace = log.csv\nsize = 1M\n")
    found = stats(checked, profile)
    assert 990 <= found["lookups"] <= 1000 and found["reuse_shares"][0] == 1
    assert "reused more often than in the real job" in checked("trace", "stats", profile, "--lookups=5000").stderr


def test_gzip_pipes_and_joined_files(checked):
    rows = samples(400)
    (checked.folder / "log").write_bytes(b"".join(gzip.compress(log_text(part, header=True).encode()) for part in (rows[:99], rows[99:])))
    assert_counts(stats(checked, "log"), rows)
    with open(checked.folder / "log") as piped:
        assert_counts(stats(checked, "-", stdin=piped), rows)
    (checked.folder / "cut.gz").write_bytes((checked.folder / "log").read_bytes()[:-500])
    assert "damaged or cut short" in checked("trace", "stats", "cut.gz", status=2).stderr


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


@pytest.mark.parametrize("pack", [gzip.compress, zstd, lzma.compress, bz2.compress], ids=["gzip", "zstd", "xz", "bzip2"])
def test_a_compressed_log_is_read_whole_or_refused(checked, pack):
    rows = samples(1500)
    packed = b"".join(pack(log_text(part).encode()) for part in (rows[:99], rows[99:]))
    (checked.folder / "log").write_bytes(packed)
    assert_counts(stats(checked, "log"), rows)
    replayed = export(checked, SHORT + "[workload]\ndistribution = trace\ntrace = log\nrows = 999\ntrace_columns = 15\n", 4000)
    assert replayed[:, 2].tolist() == [row[0] % 999 for row in rows * 4 if row[0] is not None][:4000]
    # The last bytes are the checksum, or what follows it.
    for damaged in (packed[:-500], packed[:-6] + bytes([packed[-6] ^ 1]) + packed[-5:]):
        (checked.folder / "bad").write_bytes(damaged)
        assert "damaged or cut short" in checked("trace", "stats", "bad", status=2).stderr


@pytest.mark.parametrize("dtype, order", [("<i8", "C"), (">i4", "F"), ("<u2", "C"), ("<f8", "F"), ("<f4", "C")])
def test_an_array_has_a_table_in_each_column(checked, dtype, order):
    ids = numpy.random.default_rng(1).integers(0, 5000, (3000, 8))
    ids[0] = range(8)
    numpy.save(checked.folder / "ids.npy", numpy.asarray(ids, dtype, order))
    replayed = export(checked, SHORT + "[workload]\ndistribution = trace\ntrace = ids.npy\nrows = 5000\ntables = 8\n", 2 * ids.size)
    assert replayed[:, 2].tolist() == 2 * ids.flatten().tolist() and replayed[:, 1].tolist() == 6000 * list(range(8))


def test_arrays_of_other_shapes(checked):
    def saved(array, pack=bytes):
        numpy.save(buffer := io.BytesIO(), array)
        (checked.folder / "a").write_bytes(pack(buffer.getvalue()))
        return "a"

    found = stats(checked, saved(numpy.array([4, -1, 4, 2**62]), zstd))
    assert (found["lookups"], found["distinct_rows"], found["pruned_lookups"]) == (3, 2, 1)
    assert "read as step, table and row" in checked("trace", "stats", saved(numpy.array(LOOKUPS))).stdout
    assert stats(checked, "a")["lookups"] == 6 and stats(checked, "a", "--columns=1-3")["lookups"] == 18
    assert stats(checked, saved(numpy.array([[1, numpy.nan], [-7, 2]])))["lookups"] == 3
    for array, pack, message in [
        (numpy.array(["a"]), bytes, "plain numbers"), (numpy.zeros((2, 2, 2)), bytes, "reshape"), (numpy.array([0.5]), bytes, "a:1: cannot read field 1, '0.5'"),
        (numpy.array([2**25], "f4"), bytes, "cannot read field 1"), (numpy.arange(9), lambda data: data[:-1], "cut short"),
        (numpy.arange(9), lambda data: data * 2, "more data"), (numpy.zeros((9, 2), order="F"), zstd, "uncompressed"),
    ]:
        assert message in checked("trace", "stats", saved(array, pack), status=2).stderr


@pytest.mark.slow
def test_other_formats_are_named_with_a_command_that_converts_them(tb):
    def convert(name, kind):
        message = tb("trace", "stats", name, status=2).stderr
        assert f"is {kind}" in message
        subprocess.run("/usr/bin/" + message.split("convert it with: ")[1], shell=True, cwd=tb.folder, check=True)

    subprocess.run(["/usr/bin/python3", "-c", "import torch; torch.save((torch.tensor([5, 5, 6]), torch.tensor([0, 3])), 'my ids.pt')"], cwd=tb.folder, check=True)
    convert("my ids.pt", "a PyTorch file")
    assert stats(tb, "my ids.pt.npy")["distinct_rows"] == 2
    with tarfile.open(tb.folder / "logs.tar.gz", "w:gz") as packed:
        packed.add(tb.folder / "my ids.pt.npy", "day_0")
    convert("logs.tar.gz", "a tar archive")
    assert stats(tb, "day_0")["lookups"] == 3
    (tb.folder / "part-0").write_bytes(b"PAR1\x15\0")
    assert "is a Parquet file" in tb("trace", "stats", "part-0", status=2).stderr


@pytest.mark.parametrize("key", ["user_{}", "{:032x}", "{:08x}-0000-4000-8000-00000000abcd", '"Rue {}, ""Paris"""', "é{}"])
def test_text_keys_count_as_their_numbers_would(checked, key):
    rows = samples(300)
    checked.write("log.csv", "C1,C2\n" + "".join(f"{'' if a is None else key.format(a | 2**127)},{'' if b is None else b}\n" for a, b, *_ in rows))
    found = stats(checked, "log.csv")
    assert_counts(found, rows, [0, 1])
    assert (found["text_columns"], found["ids"]) == ("C1", "decimal")


def test_a_trace_with_named_tables_and_text_rows(checked):
    checked.write("t.csv", "step,table,row\n0,users,ann\n# 0,note,x\n0,items,ann\nstep,table,row\n1,users,bob\n1,items,ann\n")
    replayed = export(checked, SHORT + "[workload]\ndistribution = trace\ntrace = t.csv\nrows = 1M\n", 4).tolist()
    assert [each[:2] for each in replayed] == [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert replayed[0][2] == replayed[1][2] == replayed[3][2] != replayed[2][2]


def test_words_that_may_be_something_else(checked):
    checked.write("words.csv", "ann,book\nbob,film\n")
    assert "is a header or a sample" in checked("trace", "stats", "words.csv", "--columns=1-2", status=2).stderr
    checked.write("broken.csv", 'C1,C2\nann,"two\nlines"\n')
    assert "broken.csv:2: the line ends inside quotes" in checked("trace", "stats", "broken.csv", status=2).stderr
    checked.write("few.csv", "C1,C2\n1,2\n01,2\nother,2\n")
    assert "few.csv:4: cannot read field 1, 'other'" in checked("trace", "stats", "few.csv", status=2).stderr
    assert stats(checked, "few.csv", "--ids=text")["distinct_rows"] == 4
    assert len(export(checked, SHORT + "[workload]\ndistribution = trace\ntrace = few.csv\ntrace_ids = text\n", 6)) == 6


@pytest.mark.parametrize("form, separator", [("{}", "|"), ("{}", "^"), ("{}", " "), ('"{}"', ","), ('"[{}]"', ", "), ("[{}]", " ")])
def test_several_ids_in_a_cell(checked, form, separator):
    draw = random.Random(3)
    bags = [[[draw.randrange(50) for _ in range(draw.randint(0, most))] for most in (5, 1)] for _ in range(40)]
    cells = [[form.format(separator.join(map(str, bag))) for bag in sample] for sample in bags]
    expected = [[table, row] for sample in bags for table, bag in enumerate(sample) for row in bag]
    checked.write("log.csv", "label,C1,C2\n" + "".join(f"0,{a},{b}\n" for a, b in cells))
    checked.write("t.csv", "row,table,step\n" + "".join(f"{cell},{table},{step}\n" for step, (sample, texts) in enumerate(zip(bags, cells))
                                                       for table, cell in enumerate(texts) if sample[table]))
    for name in ("log.csv", "t.csv"):
        profile = SHORT + f"[workload]\ndistribution = trace\ntrace = {name}\nrows = 50, 50\n"
        assert export(checked, profile + "bag = 5, 1" * (name == "t.csv"), len(expected))[:, 1:].tolist() == expected
        assert "several ids in a cell" in checked("trace", "stats", name).stdout
    checked.write("p.ini", SHORT + "[workload]\ndistribution = trace\ntrace = log.csv\nbag = 4")
    assert "raise workload.bag" in checked("trace", "export", "p.ini", status=2).stderr


@pytest.mark.parametrize("seed", range(4))
def test_the_printed_profile_runs_as_it_is(tb, seed):
    draw = random.Random(seed)
    tb.write("t.csv", "".join(f"{int(draw.paretovariate(0.2 + seed / 2)) % 10**9}\n" for _ in range(3 * 30**seed)))
    assert tb.run(stats(tb, "t.csv")["profile"], "--set=run.steps=3", "--set=run.warmup_steps=1", "--set=run.trials=1")["cells"][0]["status"] == "valid"


def test_columns_are_chosen_by_name_or_number(checked):
    rows = samples(50)
    checked.write("named.csv", log_text(rows, ",", header=True))
    checked.write("bare.tsv", log_text(rows, ragged=True))
    assert_counts(stats(checked, "named.csv", "--columns", "c2, C24-C26"), rows, [1, 23, 24, 25])
    assert_counts(stats(checked, "bare.tsv", "--columns", "16,38-40"), rows, [1, 23, 24, 25])
    checked.write("own.csv", 'title,user,item\n"a, b",1,5\n"c",1,6\n')
    assert stats(checked, "own.csv", "--columns=user,item")["distinct_rows"] == 3
    assert stats(checked, "named.csv", "--columns=15-16")["columns"] == "C1,C2"
    checked.write("frame.csv", ",".join(map(str, range(40))) + "\n" + log_text(rows, ","))
    assert_counts(stats(checked, "frame.csv"), rows)
    checked.write("all-c.csv", ",".join(f"c{n}" for n in range(40)) + "\n" + log_text(rows, ","))
    assert "--columns" in checked("trace", "stats", "all-c.csv", status=2).stderr
    checked.write("no-header.csv", "paris,68fd1e64\nrome,68fd1e64\n")
    assert stats(checked, "no-header.csv", "--columns=2")["lookups"] == 2
    checked.write("ids.csv", "C1,C2\nc1,c3\nC1,C2\n")
    assert stats(checked, "ids.csv")["lookups"] == 2
    for name, columns, message in [("named.csv", "C27", "unknown column"), ("bare.tsv", "C1", "numbers from 1 to 40"),
                                   ("bare.tsv", "15,15", "twice"), ("bare.tsv", "0", "no column"), ("own.csv", "3-2", "backwards")]:
        assert message in checked("trace", "stats", name, "--columns", columns, status=2).stderr
    checked.write("other.tsv", "a\tb\tc\td\n5\t6\t7\t8\n")
    assert "--columns" in checked("trace", "stats", "other.tsv", status=2).stderr


@pytest.mark.parametrize("line, message", [
    ("hello", "has 1 field, not 40"), ("0\t" * 40 + "1", "has 41 fields"), ("0\t" * 20 + "12g4" + "\t" * 19, "field 21, '12g4'"),
    ("0\t" * 39 + "1" * 17, "hold 64-bit"), ("0\t" * 30 + "\0" + "\t0" * 9, "not plain text"), ("0" * 300000, "longer than 256 KiB"),
], ids=lambda value: value[:12].replace("\0", ""))
@pytest.mark.parametrize("sound", [3, 2000])
def test_a_malformed_line_is_reported_with_its_number(checked, line, message, sound):
    checked.write("log.tsv", log_text(samples(sound)) + "\n" + line + "\n")
    stderr = checked("trace", "stats", "log.tsv", status=2).stderr
    assert stderr.startswith(f"tierbench: log.tsv:{sound + 2}: ") and message in stderr


def test_a_malformed_line_aborts_the_trial_that_reaches_it(checked):
    checked.write("log.tsv", log_text(samples(3000), spell="{}") + "0\t" * 39 + "beef\n")
    cell = checked.run(SHORT + "[workload]\ndistribution = trace\ntrace = log.tsv\nsize = 1M\nbatch = 1000", status=3)["cells"][0]
    assert cell["status"] == "aborted" and "log.tsv:3001" in cell["reason"] and "trace_ids" in cell["reason"]


@pytest.mark.skipif(not CLICKLOG.is_dir(), reason="../shared/data is absent")
@pytest.mark.parametrize("name, lookups, distinct, once", [
    ("criteo_kaggle_train_1999.csv", 45836, 13079, 9854), ("criteo_kaggle_1000.tsv", 22873, 7639, 5982)])
def test_criteos_logs_become_a_workload_that_can_be_shared(checked, name, lookups, distinct, once):
    shutil.copy(CLICKLOG / name, checked.folder)
    found = stats(checked, name)
    assert (found["lookups"], found["distinct_rows"]) == (lookups, distinct)
    assert found["reuse_shares"][0] == pytest.approx(once / lookups)
    assert checked("trace", "stats", name).stdout.endswith(found["profile"])
    assert stats(checked, checked.write("p.ini", found["profile"]))["reuse_shares"] == pytest.approx(found["reuse_shares"], abs=0.01)


def test_windows_count_as_counting_each_by_itself_would(checked):
    keys = [0] * 70000 + [random.Random(n).randrange(n % 97 + 1) for n in range(90001)]
    checked.write("t.csv", "".join(f"0,0,{key}\n" for key in keys))
    found = stats(checked, "t.csv", "--window=80k")
    assert found["reuse_shares"] == pytest.approx((shares(keys[:80000]) + shares(keys[80000:160000])) / 2)
    pasted = f"[workload]\ndistribution = reuse\nreuse_window = 160k\nreuse_shares = {json.dumps(found['reuse_shares'])}"
    assert stats(checked, checked.write("p.ini", pasted))["reuse_shares"] == pytest.approx(found["reuse_shares"], abs=0.01)


def test_a_click_log_trains_as_the_plain_reference_does(checked):
    rows = samples(50)
    (checked.folder / "a log.gz").write_bytes(gzip.compress(log_text(rows, ragged=True).encode()))
    profile = SHORT + ("[workload]\ndistribution = trace\ntrace = a log.gz\ntrace_columns = 15-16, 39-40\nrows = 30, 7, 11, 5\n"
                       "dim = 5\nbag = 4\nbatch = 13\nupdate_ratio = 0.5\noptimizer = adagrad\n[sweep]\nworkload.threads = 1, 3")
    cells = checked.run(profile)["cells"]
    data = cells[0]["spec"]["data"]
    bags = [[[] if row[column] is None else [row[column] % count] for column, count in zip([0, 1, 24, 25], data["rows"])]
            for row in (rows * 2)[:6 * 13]]
    assert {cell["checksum"] for cell in cells} == {reference.train(data, 6, iter(bags))[0]}
    assert median(cells[0], "lookups") == sum(len(bag) for sample in bags[2 * 13:] for bag in sample)
    assert cells[0]["locality"]["distinct_rows"] == len({(t, *bag) for sample in bags for t, bag in enumerate(sample) if bag})
    assert median(cells[0], "app_write_bytes") / 24 == pytest.approx(median(cells[0], "lookups") / 2, abs=2)
    assert "replaying" in checked.last.stderr


@pytest.mark.parametrize("order", ["by sample", "by table"])
def test_a_traces_steps_are_the_runs(checked, order):
    draw = random.Random(2)
    steps = [[(table, draw.randrange(100)) for _ in range(draw.randint(1, 30)) for table in range(3) for _ in range(draw.randint(0, 1 + step))]
             + [(2, 0)] for step in range(6)]
    steps = [sorted(step, key=lambda lookup: lookup[0]) for step in steps] if order == "by table" else steps
    lines = [f"b{number},{table},{row}\n" for number, step in enumerate(steps) for table, row in step]
    checked.write("t.csv", "step,table,row\n" + "".join(lines))
    profile = SHORT + "[workload]\ndistribution = trace\ntrace = t.csv\nsize = 1M\nupdate_ratio = 0.25\n"
    replayed = export(checked, profile, 2 * len(lines)).tolist()
    assert sorted(replayed) == sorted([number, *lookup] for number, step in enumerate(steps * 2) for lookup in step)
    cell = checked.run(profile)["cells"][0]
    assert median(cell, "lookups") == sum(map(len, steps[2:]))
    assert median(cell, "app_write_bytes") / 512 == pytest.approx(median(cell, "lookups") / 4, abs=3)
    assert "no room for this step" in checked.run(profile + "batch = 2\nbag = 1", status=3)["cells"][0]["reason"]

    checked.write("t.csv", "table,row\n" + "".join(line.split(",", 1)[1] for line in lines))
    assert checked.run(profile)["cells"][0]["spec"]["data"]["batch"] == 512


@pytest.mark.parametrize("shape", ["rows = 900, 27, 30000\nbag = 3, 1, 4", "rows = 50000"])
def test_an_export_replays_to_the_same_checksum(checked, shape):
    common = "\ndim = 4\nthreads = 2\n"
    generated = SHORT + "[workload]\nbatch = 7000\n" + shape + common
    original = checked.run(generated)["cells"][0]
    lookups = 6 * 7000 * sum(original["spec"]["data"]["bag"])
    checked.write("t.csv", checked("trace", "export", "profile1.ini", "--lookups", lookups).stdout)
    replayed = SHORT + "[workload]\ndistribution = trace\ntrace = t.csv\n" + shape.split("\n")[0] + common
    cell = checked.run(replayed)["cells"][0]
    assert cell["checksum"] == original["checksum"] and median(cell, "ingest_bytes") > 0

    twice = export(checked, replayed, 2 * lookups)
    assert (twice[:lookups, 1:] == twice[lookups:, 1:]).all() and (twice[:lookups] == export(checked, generated, lookups)).all()
    shutil.move(checked.folder / "t.csv", checked.folder / "moved.csv")
    assert checked.run(replayed, "--set=workload.trace=moved.csv")["cells"][0]["workload_id"] == cell["workload_id"]


@pytest.mark.parametrize("keys, message", [
    ("distribution = trace", "p.ini:2: distribution = trace needs a file"), ("trace = t.csv", "p.ini:2: trace has no effect"),
    ("drift = 5%", "set phase_steps"), ("distribution = uniform\nlayout = packed", "layout has no effect"),
    ("distribution = trace\ntrace = no.csv", "p.ini:3: cannot read no.csv"), ("distribution = trace\ntrace = /dev/null", "not a file"),
    ("distribution = trace\ntrace = empty.csv", "has no lookups"), ("distribution = trace\ntrace = t.csv\ntables = 1", "has 2 tables"),
    ("distribution = trace\ntrace = from-1.csv", "table 0 has no lookups"),
])
def test_a_profile_that_cannot_replay_says_why(checked, keys, message):
    checked.write("t.csv", "0,0,1\n0,1,1\n")
    checked.write("from-1.csv", "0,1,1\n0,2,1\n")
    checked.write("empty.csv", "step,table,row\n")
    assert message in checked("run", checked.write("p.ini", "[workload]\n" + keys), status=2).stderr
