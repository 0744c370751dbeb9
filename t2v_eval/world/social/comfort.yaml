# Something upsets A, and B helps. The first beat is the upset; `thing` is what it happens to, `gift` what B hands over.
- {setting: city park, feeling: sad, thing: ice cream, gift: ice cream cone,
   upset: "{A} drops {A:their} ice cream on the path", help: "{B} hands {B:their} own ice cream cone to {A}"}
- {setting: kitchen, feeling: sad, thing: cake, gift: cupcake,
   upset: "{A} pulls a burnt, smoking cake out of the oven", help: "{B} offers {A} a cupcake with a candle in it"}
- {setting: hospital waiting room, feeling: fear, also: [sad], thing: letter, gift: cup of tea,
   upset: "{A} opens a letter with shaking hands", help: "{B} brings {A} a cup of tea"}
- {setting: living room, feeling: sad, also: [surprise], thing: vase, gift: flower,
   upset: "{A} knocks over a vase[, and it cracks in two]", help: "{B} [picks a flower out of the pieces and gives it|gives a flower] to {A}"}
- {setting: bus stop, feeling: sad, thing: newspaper, gift: umbrella,
   upset: "{A} shelters from the rain under a newspaper[, which falls apart]", help: "{B} hands {B:their} umbrella to {A}"}
- {setting: dark cellar, feeling: fear, thing: candle, gift: flashlight,
   upset: "[{A} holds up a candle, and a draft blows it out|the candle that {A} is holding goes out]", help: "{B} [switches on a flashlight and hands it|hands a flashlight] to {A}"}
- {setting: classroom, feeling: sad, thing: exam paper, gift: chocolate bar,
   upset: "{A} turns over an exam paper covered in red crosses", help: "{B} slides a chocolate bar across to {A}"}
- {setting: sandy beach, feeling: sad, thing: kite, gift: seashell,
   upset: "{A} picks up [{A:their} kite, torn down the middle|a torn kite]", help: "{B} [picks up a seashell and gives it|gives a seashell] to {A}"}
- {setting: campsite, feeling: fear, also: [surprise], thing: map, gift: compass,
   upset: "[{A} unfolds a map, and the wind whips it away|the wind whips a map away from {A}]", help: "{B} [pulls out a compass and gives it|gives a compass] to {A}"}
- {setting: attic, feeling: sad, thing: photograph, gift: handkerchief,
   upset: "{A} wipes the dust off an old family photograph", help: "{B} offers {A} a handkerchief"}
- {setting: train station, feeling: fear, thing: bag, gift: ticket,
   upset: "{A} rummages frantically through {A:their} bag", help: "{B} [picks a ticket up off the ground and hands it|hands a ticket] to {A}"}
- {setting: greenhouse, feeling: sad, thing: plant, gift: seedling,
   upset: "{A} lifts up a withered plant[, and its last leaves fall]", help: "{B} gives {A} a fresh green seedling"}
- {setting: dressing room, feeling: fear, thing: microphone, gift: glass of water,
   upset: "{A} [grips a microphone and ]peers through the curtain at a packed hall", help: "{B} brings {A} a glass of water"}
- {setting: painter's studio, feeling: sad, also: [angry], thing: painting, gift: paintbrush,
   upset: "{A} spills black ink across {A:their} painting", help: "{B} [sets up a blank canvas and ]hands {A} a paintbrush"}
- {setting: locker room, feeling: sad, thing: medal, gift: bouquet,
   upset: "{A} [takes off a second-place medal and lets it drop|drops a medal]", help: "{B} presents {A} with a bouquet"}
- {setting: office, feeling: fear, also: [surprise], thing: laptop, gift: hard drive,
   upset: "[{A} taps at a laptop, and its screen goes black|the screen of the laptop in front of {A} goes black]", help: "{B} [holds up a backup hard drive and gives it|gives a hard drive] to {A}"}
- {setting: bedroom, feeling: sad, thing: teddy bear, gift: sewing kit,
   upset: "[{A} picks up an old teddy bear, and its arm comes off|an arm comes off the teddy bear that {A} is holding]", help: "{B} hands {A} a sewing kit"}
- {setting: mountain cabin, feeling: fear, also: [surprise], thing: lantern, gift: blanket,
   upset: "[{A} is holding a lantern when ]lightning flashes at the window", help: "{B} wraps a blanket around {A}"}
- {setting: farmers' market, feeling: sad, also: [surprise], thing: eggs, gift: basket of eggs,
   upset: "[{A} stumbles, and {A:their} eggs smash|{A} drops some eggs] on the ground", help: "{B} hands {A} a full basket of eggs"}
- {setting: music room, feeling: sad, also: [surprise], thing: violin, gift: spare violin,
   upset: "[{A} starts to play a violin, and a string snaps|a string snaps on the violin that {A} is playing]", help: "{B} lends {A} a spare violin"}
- {setting: garden shed, feeling: fear, also: [disgust, surprise], thing: flowerpot, gift: jar,
   upset: "[{A} lifts a flowerpot, and ]a large spider runs out[| from under a flowerpot]", help: "{B} traps the spider in a jar[ and shows it to {A}]"}
- {setting: cafe, feeling: sad, thing: phone, gift: slice of pie,
   upset: "{A} checks {A:their} phone at a table for two[, opposite an empty chair]", help: "{B} brings {A} a slice of pie"}
- {setting: airport, feeling: fear, thing: backpack, gift: passport,
   upset: "{A} shakes out {A:their} backpack[ and pats every pocket]", help: "{B} [spots a passport under a seat and hands it|hands a passport] to {A}"}
- {setting: playground, feeling: sad, thing: balloon, gift: pinwheel,
   upset: "{A} lets go of a balloon[, and it drifts away]", help: "{B} gives {A} a pinwheel"}
