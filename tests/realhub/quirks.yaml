# Merged over home.yaml for `quirky_hub`: a home in Fahrenheit, with devices that are less obliging than the demo's.
areas:
  - {name: Den}
  - {name: Attic Room}
  - {name: Studio}
  - {name: Porch Room}
entities:
  - {id: fan.three_speeds, name: Three Speeds, state: 2, speeds: 3}
  - {id: fan.den, name: Den Fan, state: 0, speeds: 4, area: Den}
  - {id: climate.both_forms, name: Both Forms, state: heat_cool, unit: °F, step: 1,
     temperature: 70, target_temp_low: 66, target_temp_high: 76}
  - {id: climate.modal, name: Modal, state: heat_cool, unit: °F, step: 1, modal: true,
     temperature: 70, target_temp_low: 66, target_temp_high: 76}
  - {id: climate.celsius, name: Celsius Inside, state: cool, unit: °C, step: 0.5,
     temperature: 20, target_temp_low: 19, target_temp_high: 24}
  - {id: media_player.receiver, name: Receiver, state: "on", features: [VOLUME_STEP]}
  - {id: media_player.soundbar, name: Soundbar, state: "on", volume: 0.4, features: [VOLUME_STEP]}
  - {id: media_player.den_radio, name: Den Radio, state: playing, volume: 0.3, area: Den, features: [PLAY, PAUSE, VOLUME_SET]}
  - {id: media_player.den_speaker, name: Den Speaker, state: idle, volume: 0.5, area: Den, features: [PLAY, PAUSE, VOLUME_SET]}
  - {id: media_player.den_tv, name: Den TV, state: "off", volume: 0.2, area: Den, features: [PLAY, PAUSE, VOLUME_SET]}
  - {id: media_player.projector, name: Projector, state: "off", volume: 0.2, modal: true, features: [TURN_ON, VOLUME_SET]}
  - {id: media_player.jukebox, name: Jukebox, state: idle, area: Studio, features: [PLAY, PLAY_MEDIA, SEARCH_MEDIA], library: [
      {id: "library://folder/1", title: Blue Things, class: directory},
      {id: "library://track/7", title: Blue Train, class: track, unless_playing: true},
      {id: "library://album/3", title: Kind of Blue, class: album}]}
  - {id: media_player.web_radio, name: Web Radio, state: idle, features: [PLAY_MEDIA, SEARCH_MEDIA], library: [
      {id: "http://127.0.0.1:9/jazz", title: Jazz Station, class: channel},
      {id: "http://{query}", title: "{query}", class: channel}]}
  - {id: media_player.studio_tv, name: Studio TV, state: "off", class: tv, area: Studio, features: [PLAY_MEDIA]}
  - {id: media_player.porch_puck, name: Porch Puck Player, state: idle, area: Porch Room, features: [PLAY_MEDIA]}
  - {id: assist_satellite.porch_puck, name: Porch Puck, area: Porch Room}
  - {id: assist_satellite.hoarse, name: Hoarse Puck, fault: error}
  - {id: light.den_lit, name: Den Lit, state: "on", area: Den}
  - {id: light.den_dark, name: Den Dark, state: "off", area: Den}
  - {id: light.den_plain, name: Den Plain, state: "off", color_mode: onoff, area: Den}
  - {id: light.strip, name: Strip, state: "on", color_mode: hs}
  - {id: cover.sticky_garage, name: Sticky Garage, state: 50, class: garage, travel: [2, 98]}
  - {id: valve.dripping, name: Dripping, state: 50, travel: [1, 100]}
  - {id: switch.radio_plug, name: Radio Plug, state: "off", assumed: true}
  - {id: sensor.mains, name: Mains, state: 229.84999, class: voltage, unit: V, precision: 1}
  - {id: calendar.family, name: Family}
  - {id: calendar.forgetful, name: Forgetful, fault: stuck}
  - {id: todo.chores, name: Chores}
  - {id: todo.errands, name: Errands, times: true}
config:
  homeassistant: {unit_system: us_customary}
  notify: [{platform: tts, name: studio_tts, entity_id: tts.demo_tts, media_player: media_player.jukebox}]
  input_datetime: {wake: {has_time: true}}
  timer: {tea: {duration: 300}}
  counter: {fives: {step: 5}}
