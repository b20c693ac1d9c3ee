"""`token create` with a preset or `--manage`, and what `doctor` says of a client that cannot manage."""

import re
from pathlib import Path

import pytest

from ambient_bridge.policy.loader import load_policy, parse_policy, shipped
from ambient_bridge.policy.presets import Preset, PresetChoice, may_manage, preset_of

MANUAL = Path(__file__).parents[2] / "docs" / "managing.md"


def test_manage_writes_its_rule_with_no_hub(cli):
    Path(".env").write_text("DATA_DIR=data")
    assert cli("token", "create", "boss", "--manage").code == 0
    policy = load_policy(Path("data/policy.toml"))
    assert (may_manage(policy, "boss"), may_manage(policy, "other")) == (True, False)


def test_with_a_read_only_policy_manage_gives_the_lines_and_doctor_notices(cli, still_hub):
    cli.use(still_hub, policy="version = 1")
    Path("policy.toml").chmod(0o400)

    made = cli("token", "create", "boss", "--manage")
    assert (made.code, "[[allow]]" in made.err) == (0, True)
    messages = [check["message"] for check in cli("doctor", "-o", "json").json["checks"]]
    assert "boss has the scope manage, but no rule allows it to manage." in messages
    refused = cli("token", "create", "kid", "--control", "--preset", "everyday", "-o", "json").json
    assert ("[[deny]]" in refused["lines"], len(cli("token", "list", "-o", "json").json["tokens"])) == (True, 1)


def test_a_guest_gets_its_areas_by_any_name(cli, still_hub):
    cli.use(still_hub, policy="version = 1")
    guest = ("token", "create", "visitor", "--preset", "guest")

    assert cli(*guest, "--area", "office", "--area", "Bedroom", "--expires", "3d").code == 0
    assert preset_of(load_policy(Path("policy.toml")), "visitor") == PresetChoice(Preset.GUEST, ("bedroom", "buro"))
    assert "Kitchen" in cli(*guest, "--area", "Attic", "--expires", "3d", "-o", "json").json["hint"]


@pytest.mark.parametrize("flags", ["--preset guest --area Bedroom", "--preset guest --expires 3d", "--area Bedroom"])
def test_a_guest_needs_areas_and_an_end(cli, flags):
    assert cli("token", "create", "visitor", *flags.split(), "-o", "json").json["error"] == "invalid_argument"


def test_the_manuals_rule_for_managing_passes_the_starters_tests():
    rule = re.search(r"```toml\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1]
    assert may_manage(parse_policy(f"{shipped('everyday').read_text(encoding='utf-8')}\n{rule}", ""), "my-chatgpt")


def test_rotating_a_token_leaves_the_owners_own_rules_as_they_are(cli):
    policy = '[[allow]]\nkinds = "helper"\nactions = "create"\n[[trust]]\nclients = "boss"\nkinds = "fan"\n'
    Path("policy.toml").write_text(policy)
    Path(".env").write_text("DATA_DIR=data\nPOLICY_FILE=policy.toml")
    for command in ("create boss --manage", "revoke boss", "create boss --manage"):
        assert cli("token", *command.split()).code == 0
    assert Path("policy.toml").read_text() == policy


def test_the_packaged_policy_does_not_stand_in_for_a_lost_file_while_it_limited_a_client(cli, still_hub):
    cli.use(still_hub)
    assert cli("token", "create", "kid", "--control", "--preset", "everyday").code == 0
    Path("data/policy.toml").unlink()

    explain = ("policy", "explain", "lock", "lock.main_entrance", "-o", "json")
    assert "is gone, and with it the limits on kid" in cli(*explain).json["message"]
    assert "It cannot manage yet" in cli("token", "create", "boss", "--manage").err
    assert cli("token", "revoke", "kid").code == 0
    assert cli(*explain).code == 0
