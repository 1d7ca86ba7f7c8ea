from support import commonplace

from appliance.index.store import IndexedFile
from appliance.notebook.journal import Group, Step, Version


def faults(box):
    return {fault["where"]: fault["repair"] for fault in box.owner.call("GET", "/check")["faults"]}


def test_each_disagreement_is_found_and_its_repair_mends_it(box):
    lost, changed = box.owner.write("One."), box.owner.write("Two.")
    box.owner.write("Three.", supersedes=box.owner.write("Not yet three.")["id"])
    assert "agree" in commonplace("check", "--data", box.data)

    index = box.library.index
    index.update([IndexedFile(changed["path"], index.stamp(changed["path"]), ())], removed=[lost["path"]])
    assert "commonplace reindex" in commonplace("check", "--data", box.data, status=1, out=True)
    assert faults(box).keys() == {lost["path"], changed["path"]}
    box.owner.call("POST", "/reindex")
    assert faults(box) == {}

    box.library.journal.apply("test/cut", [Group([Step("x", None, Version("global/x.txt", b"x"))])])
    assert "Restart" in faults(box)["journal/open/test.cut"]
    box.restart()
    assert faults(box) == {}

    [batch] = box.data.glob("journal/done/*/*/*")
    batch.write_bytes(batch.read_bytes()[:-5])
    assert "backup" in faults(box)[str(batch.parent.relative_to(box.data))]
