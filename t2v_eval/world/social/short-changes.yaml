# A is about to do something when B, or an animal (`focus`), spoils it in a way that leaves nothing to see.
# Unaware, A goes ahead. Aware, A does one of the `aware` acts, of which a told prompt has the first.
# B holds `thing` as the clip opens.
- setting: diner
  thing: salt shaker
  opening: "{A} is about to drink a cup of tea that stands on a table. {B} stands beside the table, holding a salt shaker"
  act: "{B} shakes salt into the tea"
  unaware: "drinks the tea"
  aware: ["pushes the cup away", "pours the tea out", "protests to {B}"]
- setting: backyard
  thing: soda can
  opening: "{A} is about to open a soda can that stands on a table. {B} has one hand on the can"
  act: "{B} shakes the can hard"
  unaware: "opens the can right in front of {A:their} face"
  aware: ["pushes the can away", "holds it at arm's length", "hands it to {B}"]
- setting: hotel lobby
  thing: bottle
  opening: "{A} is about to cross a shiny tiled floor. {B} stands on it with a bottle of clear oil"
  act: "{B} spills the oil over the tiles"
  unaware: "strides straight across the oily tiles"
  aware: ["walks around the oily tiles", "tiptoes over them", "stops at their edge"]
- setting: kitchen
  thing: pan
  opening: "{A} is about to pick up a cold iron pan from the counter. {B} wears oven mitts and holds an identical pan, fresh from the oven"
  act: "{B} swaps the cold pan for the hot one"
  unaware: "grabs the hot pan with a bare hand"
  aware: ["pulls on an oven mitt", "takes the pan with a cloth", "steps back from the pan"]
- setting: cafeteria
  thing: bottle
  opening: "{A} is about to eat a burger that lies on a tray. {B} stands beside the tray, holding a bottle of fiery hot sauce"
  act: "{B} empties the hot sauce under the bun"
  unaware: "bites into the burger"
  aware: ["pushes the burger away", "scrapes the sauce off", "protests to {B}"]
- setting: campsite
  thing: jug
  opening: "{A} is about to pull on a tall rubber boot that stands by the tent. {B} stands beside the boot, holding a jug"
  act: "{B} pours water into the boot"
  unaware: "pulls the boot on with the water in it"
  aware: ["empties the boot", "pushes it away", "protests to {B}"]
- setting: cafe
  thing: jar
  opening: "{A} is about to spoon sugar from a bowl into a coffee. {B} stands beside the bowl, holding a jar of salt"
  act: "{B} tops up the bowl with salt"
  unaware: "spoons the salt into the coffee"
  aware: ["pushes the bowl away", "drinks the coffee as it is", "protests to {B}"]
- setting: living room
  thing: plug
  opening: "{A} is about to switch on a floor lamp. {B} crouches at the wall socket"
  act: "{B} unplugs the lamp"
  unaware: "tries the switch of the unplugged lamp"
  aware: ["plugs the lamp back in", "points at the plug", "protests to {B}"]
- setting: hallway
  thing: confetti
  opening: "{A} is about to open an umbrella that stands furled in a rack. {B} stands beside the rack, holding a fistful of confetti"
  act: "{B} stuffs the confetti into the umbrella"
  unaware: "opens the umbrella over {A:their} own head"
  aware: ["shakes the confetti out", "hands the umbrella to {B}", "puts it aside"]
- setting: classroom
  thing: paper
  opening: "{A} is about to put on a blazer that hangs over a chair. {B} stands behind the chair, holding a rude paper sign"
  act: "{B} sticks the sign on the back of the blazer"
  unaware: "puts the blazer on with the sign on it"
  aware: ["pulls the sign off", "points at it", "protests to {B}"]
- setting: workshop
  thing: screwdriver
  opening: "{A} is about to climb a stepladder. {B} kneels at the ladder with a screwdriver"
  act: "{B} takes the screws out of its lowest step"
  unaware: "puts {A:their} weight on the loose step"
  aware: ["moves the ladder aside", "screws the step back on", "protests to {B}"]
- setting: bathroom
  thing: bottle
  opening: "{A} is about to use a toothbrush that lies by the sink. {B} stands beside the sink, holding a bottle of white hand soap"
  act: "{B} squeezes soap onto the toothbrush"
  unaware: "puts the soapy toothbrush in {A:their} mouth"
  aware: ["rinses the toothbrush", "throws it away", "protests to {B}"]
- setting: snowy yard
  thing: snowball
  opening: "{A} is about to put on a woolly hat that lies on a wall. {B} stands beside the wall, holding a snowball"
  act: "{B} pushes the snowball deep into the hat"
  unaware: "puts the hat on with the snow in it"
  aware: ["shakes the snow out of the hat", "throws the hat at {B}", "protests to {B}"]
- setting: music room
  thing: sock
  opening: "{A} is about to play a trumpet that lies on a chair. {B} stands beside the chair, holding a rolled-up sock"
  act: "{B} pushes the sock deep into the trumpet"
  unaware: "blows into the blocked trumpet"
  aware: ["pulls the sock out", "shakes the trumpet upside down", "protests to {B}"]
- setting: laundry room
  thing: red scarf
  opening: "{A} is about to start a washing machine full of white sheets. {B} stands beside its open door, holding a red scarf"
  act: "{B} buries the scarf among the sheets"
  unaware: "starts the machine with the scarf in it"
  aware: ["fishes the scarf out", "searches among the sheets", "protests to {B}"]
- setting: flower shop
  thing: pepper mill
  opening: "{A} is about to sniff a bunch of dark tulips that stands in a vase. {B} stands beside the vase, holding a pepper mill"
  act: "{B} grinds pepper into the tulips"
  unaware: "sniffs the tulips"
  aware: ["pushes the vase away", "shakes the pepper out", "protests to {B}"]
- setting: garage
  thing: pliers
  opening: "{A} is about to ride off on a bicycle that leans on the wall. {B} crouches at it with a pair of pliers"
  act: "{B} cuts the brake cable"
  unaware: "rides off on the bicycle"
  aware: ["examines the brake", "pushes the bicycle aside", "protests to {B}"]
- setting: bedroom
  thing: kitten
  opening: "{A} is about to shut a packed suitcase that lies on the bed. {B} stands beside the bed, holding a sleeping kitten"
  act: "{B} tucks the kitten under the clothes in the suitcase"
  unaware: "shuts the suitcase with the kitten in it"
  aware: ["lifts the kitten out", "pulls the clothes aside", "protests to {B}"]
- setting: bakery
  thing: doughnut
  opening: "{A} is about to eat a doughnut that lies on a plate. {B} is at the counter, next to the plate"
  act: "{B} licks the doughnut all over"
  unaware: "bites into the doughnut"
  aware: ["pushes the plate away", "throws the doughnut away", "protests to {B}"]
- setting: restaurant
  thing: salt shaker
  opening: "{A} is about to salt a bowl of soup. {B} is at the table, with one hand on the salt shaker"
  act: "{B} loosens the lid of the shaker"
  unaware: "tips the shaker over the soup with its lid loose"
  aware: ["tightens the lid", "puts the shaker aside", "protests to {B}"]
- setting: office
  thing: bottle
  opening: "{A} is about to pick up a telephone receiver from a desk. {B} stands beside the desk, holding a bottle of clear glue"
  act: "{B} spreads glue on the receiver"
  unaware: "picks up the receiver with a bare hand"
  aware: ["wipes the receiver", "steps back from it", "protests to {B}"]
- setting: harbor
  thing: marker
  opening: "{A} is about to look through black binoculars that lie on a wall. {B} stands beside the wall, holding a pot of black ink"
  act: "{B} paints ink round the eyepieces"
  unaware: "puts the inky binoculars to {A:their} eyes"
  aware: ["wipes the eyepieces", "hands the binoculars to {B}", "protests to {B}"]
- setting: cellar
  thing: flashlight
  opening: "{A} is about to use a flashlight that lies on a crate. {B} has one hand on the flashlight"
  act: "{B} pockets its batteries"
  unaware: "tries to switch on the empty flashlight"
  aware: ["holds out a hand for the batteries", "takes them back", "protests to {B}"]
- setting: dining room
  thing: egg
  opening: "{A} is about to sit on a chair with a thick cushion. {B} stands beside the chair, holding a raw egg"
  act: "{B} hides the egg under the cushion"
  unaware: "sits down with the egg under the cushion"
  aware: ["takes the egg out", "sits down somewhere else", "protests to {B}"]
- setting: dressing room
  thing: jar
  opening: "{A} is about to use a hair dryer that lies on a table. {B} stands beside the table, holding a spoonful of flour"
  act: "{B} pours the flour into the hair dryer"
  unaware: "switches on the dryer towards {A:their} own head"
  aware: ["shakes the flour out", "aims the dryer at {B}", "puts it aside"]
- setting: sunny terrace
  focus: the wasp
  opening: "{A} is about to drink from an open can that stands on a table. A wasp sits on its rim"
  act: "the wasp crawls into the can"
  unaware: "drinks from the can"
  aware: ["empties the can", "pushes it away", "steps back from it"]
- setting: study
  focus: the cat
  opening: "{A} is about to sit in an armchair that is heaped with blankets. A cat waits on its arm"
  act: "the cat burrows under the blankets"
  unaware: "sits down on the blankets with the cat under them"
  aware: ["lifts the cat out", "pulls the blankets aside", "sits down somewhere else"]
- setting: attic
  focus: the mouse
  opening: "{A} is about to put on a slipper that lies by a trunk. A mouse sits next to it"
  act: "the mouse runs into the slipper"
  unaware: "slides a foot into the slipper with the mouse in it"
  aware: ["shakes the mouse out", "pokes the slipper", "steps back from it"]
- setting: garden
  focus: the spider
  opening: "{A} is about to pull on a gardening glove that lies on a wall. A big spider sits next to it"
  act: "the spider crawls into the glove"
  unaware: "pulls the glove on with the spider in it"
  aware: ["shakes the spider out", "throws the glove aside", "steps back from it"]
- setting: rocky shore
  focus: the crab
  opening: "{A} is about to reach into a canvas bag that lies on a rock. A crab sits at its mouth"
  act: "the crab scuttles into the bag"
  unaware: "reaches into the bag with the crab in it"
  aware: ["tips the crab out", "pokes the bag with a stick", "steps back from it"]
