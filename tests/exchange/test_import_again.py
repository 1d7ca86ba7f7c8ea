"""Imports that meet other imports, and other writes."""

import json

from exchange_samples import bodies, bring, lay_out


def test_two_dumps_that_disagree_about_a_record_do_not_take_turns(box, tmp_path):
    def dump(text):
        return json.dumps([{"id": "0b6f1c1e-8f0e-4c57-9a53-2f1d4a7e9c01", "memory": text}])

    folder = lay_out(tmp_path / "dumps", {"1.json": dump("Lives in Köln"), "2.json": dump("Lives in Bonn")})
    bring(box, folder)
    first = bodies(box)
    assert (bring(box, folder)["id"], bodies(box)) == (None, first)

    box.library.nervous.rows("DELETE FROM imported")
    box.library.nervous.remember("imported sources are known", "")
    bring(box, folder)
    assert "Lives in Bonn" in bodies(box)
    assert bring(box, folder)["id"] is None

    bring(box, lay_out(folder, {"3.json": dump("Lives in Kiel")}))
    assert ("Lives in Kiel" in bodies(box), "Lives in Bonn" in bodies(box)) == (True, False)
    assert bring(box, folder)["id"] is None
