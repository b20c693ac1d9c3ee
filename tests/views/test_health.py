from ambient_bridge.contract.answers import Paged
from ambient_bridge.hub.health import Integration
from ambient_bridge.views.device import device_detail
from ambient_bridge.views.health import system_health
from tests.views.homes import home_of, thing


def test_cpu_and_memory_come_from_the_hubs_own_monitors_and_not_from_names():
    home = home_of(
        thing("sensor.prozessor", "12", unit="%", platform="systemmonitor", unique_id="processor_use"),
        thing("sensor.ram", "40", unit="%", platform="hassio", unique_id="home_assistant_core_memory_percent"),
        thing("sensor.laptop_cpu_percent", "99", unit="%", platform="mqtt", unique_id="cpu_percent"),
    )
    assert system_health(home, [], [], []).resources == ["Prozessor: 12 %", "Ram: 40 %"]


def test_a_failed_integration_does_not_name_a_hidden_device():
    home = home_of(thing("camera.cot", name="Baby Monitor", config_entry_id="a"), hidden={"camera.cot"})
    failed = Integration("a", "onvif", "Cot", "setup_retry", "Baby Monitor does not answer")
    assert system_health(home, [failed], [], []).integrations.failed == ["onvif is in setup_retry"]


def test_a_device_gives_its_signal_and_a_battery_flag_in_words():
    home = home_of(
        thing("sensor.radio", "-71", unit="dBm", device_class="signal_strength", device_id="multi"),
        thing("binary_sensor.cell", "on", device_class="battery", device_id="multi"),
    )
    device = device_detail(home, home.device("Multisensor"), Paged())
    assert (device.signal, device.battery) == ("-71 dBm", "low")
