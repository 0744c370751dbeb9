# B gives offence to A. `thing` is what B handles, `gift` what B offers to make peace, and `reply` how A hits back.
- {setting: office kitchen, feeling: angry, also: [surprise], thing: sandwich, gift: apple,
   upset: "{B} takes a sandwich off the plate in front of {A}[ and bites into it]", reply: "{A} snatches the sandwich back"}
- {setting: living room, feeling: angry, thing: remote control, gift: bowl of popcorn,
   upset: "{B} grabs the remote control from {A}[ and changes the channel]", reply: "{A} pulls the plug out of the television"}
- {setting: diner, feeling: disgust, thing: napkin, gift: clean napkin,
   upset: "{B} [sneezes into a napkin and drops it|drops a used napkin] on the plate in front of {A}", reply: "{A} shoves the plate across the table"}
- {setting: library, feeling: angry, thing: book, gift: roll of tape,
   upset: "{B} rips a page out of the book that {A} is reading", reply: "{A} slams the book shut"}
- {setting: painter's studio, feeling: angry, thing: coffee, gift: towel,
   upset: "{B} sloshes coffee over the drawing that {A} is working on", reply: "{A} holds up the dripping drawing[ and shakes it]"}
- {setting: locker room, feeling: disgust, thing: socks, gift: fresh towel,
   upset: "{B} dangles {B:their} sweaty socks in front of {A}", reply: "{A} bats the socks away"}
- {setting: garden, feeling: angry, also: [sad], thing: tulip, gift: bouquet,
   upset: "{B} snaps off the tulip that {A} is watering", reply: "{A} bangs the watering can down"}
- {setting: workshop, feeling: fear, also: [surprise], thing: hammer, gift: helmet,
   upset: "{B} swings a hammer [carelessly, just missing|close to] {A}", reply: "{A} takes the hammer away[ and puts it on a high shelf]"}
- {setting: meeting room, feeling: angry, thing: report, gift: cup of coffee,
   upset: "{B} crumples up the report that {A} has just handed over", reply: "{A} thumps the table with a fist"}
- {setting: kitchen, feeling: disgust, thing: spoon, gift: clean spoon,
   upset: "{B} licks a spoon[ and stirs the soup with it, right] in front of {A}", reply: "{A} pours the soup down the sink"}
- {setting: games room, feeling: angry, thing: chessboard, gift: cookie,
   upset: "{B} tips over the chessboard[ just as {A} reaches for the winning move]", reply: "{A} jabs a finger at the scattered pieces"}
- {setting: train carriage, feeling: angry, thing: suitcase, gift: cushion,
   upset: "{B} dumps a suitcase on the seat that {A} is about to take", reply: "{A} heaves the suitcase onto the floor"}
- {setting: backyard, feeling: fear, also: [surprise], thing: football, gift: glass of lemonade,
   upset: "{B} kicks a football [hard, and it flies ]just past {A}", reply: "{A} throws the football over the fence"}
- {setting: bakery, feeling: disgust, thing: doughnut, gift: croissant,
   upset: "{B} [picks a doughnut up off the floor and holds it out|holds a doughnut out] to {A}", reply: "{A} points firmly at the trash can"}
- {setting: bedroom, feeling: angry, thing: diary, gift: flower,
   upset: "{B} pulls a diary away from {A}[ and starts leafing through it]", reply: "{A} tugs the diary back[ and locks it]"}
- {setting: laundry room, feeling: angry, also: [sad], thing: dress, gift: gift box,
   upset: "{B} holds up a dress with an iron-shaped burn[, and shrugs at {A}]", reply: "{A} flings the dress into a basket"}
- {setting: city park, feeling: disgust, thing: banana peel, gift: orange,
   upset: "{B} tosses a slimy banana peel onto the blanket where {A} is sitting", reply: "{A} flicks the banana peel back"}
- {setting: music room, feeling: angry, also: [surprise], thing: trumpet, gift: headphones,
   upset: "{B} blasts a trumpet right next to {A}", reply: "{A} stuffs a sock into the trumpet"}
- {setting: dark hallway, feeling: fear, also: [surprise], thing: mask, gift: cup of tea,
   upset: "{B} thrusts a monster mask at {A}", reply: "{A} [grabs the mask and throws it|throws the mask] on the floor"}
- {setting: grocery store, feeling: angry, thing: melon, gift: pineapple,
   upset: "{B} swipes the last melon[ just as {A} reaches for it]", reply: "{A} blocks the aisle with a shopping cart"}
- {setting: bathroom, feeling: disgust, thing: toothbrush, gift: new toothbrush,
   upset: "{B} [takes a toothbrush from {A} and ]scrubs a shoe with [it|a toothbrush]", reply: "{A} drops the toothbrush in the trash"}
- {setting: sandy beach, feeling: sad, also: [angry], thing: bucket, gift: seashell,
   upset: "{B} empties a bucket of water over the sandcastle that {A} has built", reply: "{A} kicks the bucket away"}
- {setting: dining room, feeling: sad, thing: birthday card, gift: slice of cake,
   upset: "{B} tosses aside a birthday card[ from {A}, unopened]", reply: "{A} takes the birthday card back[ and pockets it]"}
- {setting: garage, feeling: angry, also: [sad], thing: camera, gift: money,
   upset: "{B} [borrows a camera from {A} and drops it|drops a camera] on the concrete", reply: "{A} holds the cracked camera up for {B} to see"}
