import re

import pytest

from appliance.core.errors import Invalid
from appliance.core.settings import FILE_NAME, Settings, load_settings


def test_the_file_that_is_written_gives_the_defaults_also_with_its_settings_uncommented(tmp_path):
    assert load_settings(tmp_path) == Settings()
    file = tmp_path / FILE_NAME
    file.write_text(re.sub(r"^# (?=\[|\w+ =)", "", file.read_text(), flags=re.MULTILINE), "utf-8-sig", newline="\r\n")
    uncommented = load_settings(tmp_path)
    assert uncommented == Settings(roles=uncommented.roles)
    assert list(uncommented.roles) == ["curator"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[server]\nprot = 1", "prot"),
        ("[server]\nport = 70000", "server.port"),
        ('[server]\ntimezone = "Mars/Olympus"', "Mars/Olympus"),
        ('[dream]\nat = "25:00"', "dream.at"),
        ("[dream\n", "line 1"),
        ('[roles.a]\nplaces = ["moon"]', "moon"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, cause):
    (tmp_path / FILE_NAME).write_text(text)
    with pytest.raises(Invalid, match=cause):
        load_settings(tmp_path)
