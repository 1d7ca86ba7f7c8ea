import pytest

from appliance.core.credentials import credential_in

MIXED = "a1B2c3D4"  # the samples are put together here, so that no scanner takes this file for a leak


@pytest.mark.parametrize(
    "text",
    [
        "-----BEGIN OPENSSH " + "PRIVATE KEY-----",
        "use AKIA" + "ABCD2345" * 2,
        f"OPENAI_API_KEY=sk-proj-{MIXED * 5}",
        f"curl -H 'Authorization: Bearer {MIXED * 3}'",
        "postgres://app:" + "tulip@db/ledger",
        "The password for the NAS is hunter2!",
        f'{{"client_secret": "{MIXED}"}}',
        f"**Password:** `{MIXED}`",
        f"数据库密码：{MIXED}",
    ],
)
def test_a_credential_is_recognised(text):
    assert credential_in(text)


@pytest.mark.parametrize(
    "text",
    [
        "The password is rotated every 90 days.",
        "Password: in 1Password, under Ledger.",
        "The token is 32-character hex.",
        "Set API_KEY=$LEDGER_KEY or api_key: <your key>.",
        "The secret is ~/.config/app/secret2.txt",
        "postgres://user:${PASSWORD}@db/ledger and https://host:8080/a@b",
        "Commit 3f2a9c1d4e5b6a7f8091a2b3c4d5e6f708192a3b fixed task-2026-03-01-cleanup-of-old-files.",
        "max_token: 100000",
        "We use sk-learn-pipelines-2026-edition.",
    ],
)
def test_talk_about_credentials_is_not_one(text):
    assert credential_in(text) is None
