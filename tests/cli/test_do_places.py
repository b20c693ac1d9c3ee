def test_closing_a_room_that_has_only_a_gate_goes_to_the_tool_for_gates(cli, hub):
    hub.update_entity("light.shed", name="Yard")
    hub.update_entity("cover.driveway_gate", name="Yard Gate")
    cli.use(hub)
    for words in (("--area", "Garage"), ("the yard",)):
        assert cli("do", "close", *words, "--dry-run").code == 0
