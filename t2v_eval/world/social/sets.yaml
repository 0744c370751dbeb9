# Sets for the stories in which a thing is moved. A thing has a stake: what its owner feels on losing it.
# A place is a container unless it starts with "under" or "behind". A chore turns a person's back on the room.
- setting: sunlit kitchen
  things: {chocolate bar: treasures, car key: needs, wedding ring: guards}
  places: [cookie jar, drawer, bread box, cupboard]
  chores: [turns to the sink to wash the dishes, turns to the stove to stir a pot]
- setting: cozy living room
  things: {remote control: needs, old photograph: treasures, wallet: guards}
  places: [wicker basket, wooden chest, under cushion, drawer]
  chores: [turns to the window to water the plants, turns away to straighten a picture on the wall]
- setting: small office
  things: {phone: guards, fountain pen: treasures, stapler: needs}
  places: [desk drawer, briefcase, filing cabinet, cardboard box]
  chores: ["turns to the whiteboard[ and starts writing]", turns away to feed paper into the printer]
- setting: classroom
  things: {calculator: needs, notebook: guards, apple: treasures}
  places: [backpack, cupboard, desk drawer, locker]
  chores: ["turns to the blackboard[ and wipes it clean]", turns away to pin a map to the wall]
- setting: cluttered workshop
  things: {hammer: needs, pocket watch: treasures, screwdriver: needs}
  places: [toolbox, wooden crate, bucket, drawer]
  chores: [turns to the workbench to sand a plank, turns away to hang a saw on the wall]
- setting: bedroom
  things: {diary: guards, necklace: treasures, alarm clock: needs}
  places: [suitcase, under pillow, wardrobe, shoe box]
  chores: [turns away to draw the curtains, turns to the bed to fold the laundry]
- setting: vegetable garden
  things: {trowel: needs, pumpkin: treasures, gloves: needs}
  places: [bucket, wooden crate, basket, behind flowerpot]
  chores: [turns away to water the tomatoes, "turns to the hedge[ and starts clipping it]"]
- setting: quiet library
  things: {reading glasses: needs, rare book: guards, postcard: treasures}
  places: [satchel, drawer, cardboard box, cabinet]
  chores: [turns to the shelves to put books away, turns away to close the window]
- setting: bakery
  things: {cupcake: treasures, whisk: needs, recipe book: guards}
  places: [cake box, basket, cupboard, tin]
  chores: [turns to the oven to take out a tray, turns away to stack loaves on a rack]
- setting: painter's studio
  things: {paintbrush: needs, sketchbook: treasures, camera: guards}
  places: [wooden chest, canvas bag, drawer, behind easel]
  chores: [turns to the sink to rinse some jars, turns away to hang a canvas on the wall]
- setting: hotel room
  things: {passport: guards, sunglasses: needs, bracelet: treasures}
  places: [suitcase, safe, drawer, under pillow]
  chores: [turns to the window to look at the view, turns away to hang up a towel]
- setting: campsite
  things: {flashlight: needs, compass: guards, sandwich: treasures}
  places: [backpack, cooler, picnic basket, under blanket]
  chores: [turns away to hammer in a tent peg, turns away to stack firewood]
- setting: dusty attic
  things: {teddy bear: treasures, brass key: guards, lantern: needs}
  places: [trunk, hat box, suitcase, behind armchair]
  chores: [turns away to wipe the dusty window, "turns to the corner[ and starts sweeping]"]
- setting: garage
  things: {wrench: needs, bike helmet: needs, trophy: treasures}
  places: [toolbox, cardboard box, metal locker, plastic crate]
  chores: [turns away to pump up a bicycle tire, turns away to coil a hose on the wall]
- setting: corner cafe
  things: {purse: guards, muffin: treasures, pen: needs}
  places: [tote bag, basket, drawer, paper bag]
  chores: [turns to the espresso machine to make a coffee, turns away to chalk up the menu]
- setting: locker room
  things: {gold medal: treasures, stopwatch: needs, wristwatch: guards}
  places: [gym bag, locker, laundry basket, under towel]
  chores: [turns away to fill a water bottle, turns to the wall to read the team sheet]
- setting: sandy beach
  things: {seashell: treasures, phone: guards, sun hat: needs}
  places: [beach bag, bucket, under towel, cooler]
  chores: [turns away to gaze out to sea, turns away to put up a parasol]
- setting: flower shop
  things: {scissors: needs, ribbon: needs, love letter: treasures}
  places: [drawer, basket, behind vase, cardboard box]
  chores: [turns away to arrange the window display, turns away to mist the ferns]
- setting: dressing room
  things: {microphone: needs, earrings: guards, rose: treasures}
  places: [hat box, trunk, drawer, handbag]
  chores: [turns away to sort through a rail of costumes, turns away to iron a costume]
- setting: science lab
  things: {goggles: needs, notebook: guards, mug: treasures}
  places: [cabinet, metal case, drawer, plastic box]
  chores: ["turns away[ and bends over a microscope]", turns to the sink to rinse a flask]
- setting: city park
  things: {kite: treasures, binoculars: guards, tennis ball: needs}
  places: [picnic basket, backpack, under blanket, behind bench]
  chores: [turns away to feed the pigeons, turns away to photograph the pond]
- setting: music room
  things: {harmonica: treasures, headphones: needs, concert ticket: guards}
  places: [guitar case, drawer, backpack, wooden box]
  chores: ["turns to the piano[ and starts to play]", turns away to plug in an amplifier]
- setting: laundry room
  things: {scarf: treasures, socks: needs, wallet: guards}
  places: [hamper, cupboard, bucket, tote bag]
  chores: [turns away to load the washing machine, turns away to hang up a wet sheet]
- setting: farmhouse porch
  things: {jar of honey: treasures, boots: needs, house key: guards}
  places: [wooden crate, basket, behind flowerpot, wooden chest]
  chores: [turns away to sweep the steps, turns away to fill the bird feeder]
- setting: toy shop
  things: {toy train: treasures, puppet: needs, music box: guards}
  places: [toy chest, paper bag, drawer, basket]
  chores: [turns away to dust the top shelf, turns to the window to hang a sign]
