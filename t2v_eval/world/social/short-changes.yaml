# Something changes beside A, who is `busy` or sees it, and so acts `unaware` or `aware`. Each sentence is one act.
# B holds `thing` as the clip opens. Where no person makes the change, `sees` says how A notices it.
- {setting: diner, thing: salt shaker, opening: "{A} reads a menu over a cup of tea. {B} leans in with a salt shaker",
   act: "{B} shakes salt into the tea", busy: "{A} keeps {A:their} eyes on the menu",
   unaware: "{A} takes a sip of the tea", aware: "{A} pushes the cup away"}
- {setting: city park, thing: paintbrush, opening: "{A} is texting in front of a bench. {B} kneels beside it with a paintbrush",
   act: "{B} brushes wet paint across the seat", busy: "{A} stares at {A:their} phone",
   unaware: "{A} sits down on the bench", aware: "{A} sits down on the grass"}
- {setting: meeting room, thing: cushion, opening: "{A} stands at the table, sorting papers. {B} has a hand on the chair behind",
   act: "{B} pulls the chair away", busy: "{A} goes on sorting the papers",
   unaware: "{A} falls backwards onto the floor", aware: "{A} drags the chair back"}
- {setting: backyard, thing: soda can, opening: "{A} tends a barbecue. {B} stands behind with a soda can",
   act: "{B} shakes the soda can hard", busy: "{A} keeps {A:their} back turned",
   unaware: "{A} cracks the can open", aware: "{A} waves the can away"}
- {setting: hotel lobby, thing: mop, opening: "{A} studies a map at the edge of a tiled floor. {B} holds a dripping mop",
   act: "{B} mops the tiles", busy: "{A} keeps {A:their} nose in the map",
   unaware: "{A} slips on the wet tiles", aware: "{A} tiptoes around the wet patch"}
- {setting: kitchen, thing: pan, opening: "{A} chops onions at the counter. {B} stands at the stove with a smoking pan",
   act: "{B} sets the hot pan on the counter", busy: "{A} looks down at the onions",
   unaware: "{A} grabs the pan with a bare hand", aware: "{A} pulls on an oven mitt"}
- {setting: beach, thing: bucket, opening: "{A} gazes out to sea beside an upturned sun hat. {B} crouches there with a bucket",
   act: "{B} pours sand into the hat", busy: "{A} keeps looking at the waves",
   unaware: "{A} puts the hat on", aware: "{A} tips the sand out of the hat"}
- {setting: cafeteria, thing: hot sauce, opening: "{A} reads a book beside a burger. {B} reaches across with a bottle of hot sauce",
   act: "{B} drenches the burger in hot sauce", busy: "{A} keeps {A:their} eyes on the book",
   unaware: "{A} bites into the burger", aware: "{A} slides the plate over to {B}"}
- {setting: garden, thing: hose, opening: "{A} is watering roses. {B} stands behind, one foot raised over the hose",
   act: "{B} steps on the hose", busy: "{A} stays facing the roses",
   unaware: "{A} peers into the nozzle", aware: "{A} points at the foot on the hose"}
- {setting: train station, thing: suitcase, opening: "{A} reads the departure board. {B} stands behind, between a red suitcase and a grey one",
   act: "{B} swaps the two suitcases", busy: "{A} keeps looking up at the board",
   unaware: "{A} grabs the grey suitcase", aware: "{A} grabs the red suitcase"}
- {setting: office, thing: key, opening: "{A} is packing a bag near a glass door. {B} stands at the door with a key",
   act: "{B} locks the door", busy: "{A} looks down into the bag",
   unaware: "{A} rattles the door handle", aware: "{A} holds out a hand for the key"}
- {setting: library, thing: book, opening: "{A} browses a shelf beside a wooden stool. {B} carries a tall pile of books",
   act: "{B} piles the books on the stool", busy: "{A} keeps {A:their} eyes on the shelf",
   unaware: "{A} sits down on the books", aware: "{A} lifts the books off the stool"}
- {setting: campsite, thing: jug, opening: "{A} rolls up a sleeping bag beside a pair of boots. {B} sneaks up with a jug",
   act: "{B} pours water into one boot", busy: "{A} bends over the sleeping bag",
   unaware: "{A} pulls the wet boot on", aware: "{A} empties the boot on the ground"}
- {setting: painter's studio, thing: jar, opening: "{A} paints at an easel, a glass of juice at hand. {B} holds a jar of grey brush water",
   act: "{B} replaces the juice with the jar", busy: "{A} keeps {A:their} eyes on the canvas",
   unaware: "{A} drinks from the jar", aware: "{A} rinses a brush in the jar"}
- {setting: living room, thing: plug, opening: "{A} leafs through a magazine beside an unlit lamp. {B} crouches at the socket",
   act: "{B} unplugs the lamp", busy: "{A} keeps reading the magazine",
   unaware: "{A} tugs at the lamp's pull chain", aware: "{A} plugs the lamp back in"}
- {setting: bakery, thing: doughnut, opening: "{A} counts coins in front of a plate. {B} holds a doughnut in a pair of tongs",
   act: "{B} drops the doughnut on the floor", busy: "{A} looks down at the coins",
   unaware: "{A} holds out the plate", aware: "{A} points at another doughnut"}
- {setting: gym, thing: weight, opening: "{A} ties a shoelace beside a sports bag. {B} holds an iron weight",
   act: "{B} slips the weight into the bag", busy: "{A} stays bent over the shoelace",
   unaware: "{A} strains at the bag's strap", aware: "{A} takes the weight out of the bag"}
- {setting: hallway, thing: confetti, opening: "{A} buttons a coat at a mirror, beside a furled umbrella. {B} has a fistful of confetti",
   act: "{B} stuffs confetti into the umbrella", busy: "{A} looks down at the buttons",
   unaware: "{A} opens the umbrella overhead", aware: "{A} hands the umbrella to {B}"}
- {setting: classroom, thing: paper sign, opening: "{A} writes on the blackboard, a jacket hanging nearby. {B} creeps up with a paper sign",
   act: "{B} sticks the sign on the jacket", busy: "{A} stays facing the blackboard",
   unaware: "{A} puts the jacket on", aware: "{A} tears the sign off the jacket"}
- {setting: dining room, thing: glass, opening: "{A} uncorks a bottle over a wine glass. {B} reaches for the glass",
   act: "{B} takes the glass away", busy: "{A} looks up at the clock",
   unaware: "{A} pours wine onto the tablecloth", aware: "{A} sets the bottle down"}
- {setting: games room, thing: chess piece, opening: "{A} stirs a coffee at a chessboard. {B} sits opposite, fingers hovering",
   act: "{B} pockets a chess piece", busy: "{A} looks down at the coffee",
   unaware: "{A} moves a pawn", aware: "{A} wags a finger at {B}"}
- {setting: farmers' market, thing: wallet, opening: "{A} sniffs a melon beside an open handbag. {B} edges closer",
   act: "{B} lifts a wallet out of the handbag", busy: "{A} keeps {A:their} eyes on the melon",
   unaware: "{A} rummages in the handbag", aware: "{A} grabs {B} by the wrist"}
- {setting: workshop, thing: saw, opening: "{A} checks a plan beside a stepladder. {B} holds a saw against its lowest rung",
   act: "{B} saws through the rung", busy: "{A} pores over the plan",
   unaware: "{A} steps onto the ladder", aware: "{A} folds the ladder up"}
- {setting: bathroom, thing: tube, opening: "{A} dries {A:their} face beside a toothbrush. {B} holds a tube of yellow mustard",
   act: "{B} squeezes mustard onto the toothbrush", busy: "{A} keeps {A:their} face in the towel",
   unaware: "{A} puts the toothbrush in {A:their} mouth", aware: "{A} rinses the toothbrush under the tap"}
- {setting: cinema, thing: popcorn, opening: "{A} faces the screen, a tub of popcorn on the armrest. {B} sits in the next seat",
   act: "{B} lifts the tub off the armrest", busy: "{A} stares at the screen",
   unaware: "{A} gropes at the empty armrest", aware: "{A} snatches the tub back"}
- {setting: snowy yard, thing: snowball, opening: "{A} shovels snow, {A:their} hood hanging open. {B} stands behind with a snowball",
   act: "{B} drops the snowball into the hood", busy: "{A} keeps {A:their} eyes on the shovel",
   unaware: "{A} pulls the hood up", aware: "{A} shakes the snow out of the hood"}
- {setting: bus stop, thing: glove, opening: "{A} reads a timetable. {B} hurries past, a glove hanging from one pocket",
   act: "{B} drops the glove", busy: "{A} stays facing the timetable",
   unaware: "{A} treads on the glove", aware: "{A} picks the glove up"}
- {setting: cafe, thing: coffee, opening: "{A} types on a laptop beside an empty mug. {B} comes by with a coffee pot",
   act: "{B} fills the mug with coffee", busy: "{A} keeps {A:their} eyes on the laptop",
   unaware: "{A} drops a pen into the mug", aware: "{A} raises the mug to {B}"}
- {setting: porch, thing: parcel, opening: "{A} waters a hanging basket. {B} comes up behind with a parcel",
   act: "{B} leaves the parcel on the floor", busy: "{A} keeps looking up at the basket",
   unaware: "{A} trips over the parcel", aware: "{A} picks the parcel up"}
- {setting: music room, thing: sock, opening: "{A} sorts sheet music beside a trumpet. {B} dangles a sock over its bell",
   act: "{B} stuffs the sock into the trumpet", busy: "{A} looks down at the sheet music",
   unaware: "{A} blows into the trumpet", aware: "{A} pulls the sock out of the trumpet"}
- {setting: laundry room, thing: red scarf, opening: "{A} measures soap beside a washing machine full of white sheets. {B} holds a red scarf",
   act: "{B} tosses the scarf into the machine", busy: "{A} squints at the measuring cup",
   unaware: "{A} shuts the door of the machine", aware: "{A} fishes the scarf out"}
- {setting: restaurant, thing: bill, opening: "{A} searches {A:their} coat at a table with a bill on it. {B} holds some banknotes",
   act: "{B} hands the banknotes to a waiter", busy: "{A} stays twisted towards the coat",
   unaware: "{A} holds up a credit card", aware: "{A} shakes hands with {B}"}
- {setting: swimming pool, thing: towel, opening: "{A} wipes {A:their} goggles beside a towel on a rail. {B} strolls past",
   act: "{B} whisks the towel off the rail", busy: "{A} looks down at the goggles",
   unaware: "{A} pats the bare rail", aware: "{A} runs after {B}"}
- {setting: flower shop, thing: pepper mill, opening: "{A} cuts ribbon beside a bunch of tulips. {B} holds a pepper mill",
   act: "{B} grinds pepper over the tulips", busy: "{A} keeps {A:their} eyes on the ribbon",
   unaware: "{A} sniffs the tulips", aware: "{A} holds the tulips at arm's length"}
- {setting: garage, thing: pin, opening: "{A} straps on a helmet beside a bicycle. {B} crouches at its back wheel",
   act: "{B} lets the air out of the tire", busy: "{A} looks up at the ceiling",
   unaware: "{A} climbs onto the bicycle", aware: "{A} picks up a pump"}
- {setting: bedroom, thing: kitten, opening: "{A} folds shirts beside an open suitcase. {B} cradles a kitten",
   act: "{B} tucks the kitten into the suitcase", busy: "{A} keeps {A:their} eyes on the shirts",
   unaware: "{A} lowers the lid of the suitcase", aware: "{A} lifts the kitten out"}
- {setting: picnic lawn, opening: "{A} photographs a tree beside a plate with a sausage on it. A dog sniffs closer",
   act: "the dog snatches the sausage", sees: "{A} watches the dog", busy: "{A} keeps {A:their} eye to the camera",
   unaware: "{A} feels around on the empty plate", aware: "{A} chases after the dog"}
- {setting: sunny terrace, opening: "{A} does a crossword beside a glass of lemonade. A wasp circles above it",
   act: "the wasp drops into the glass", sees: "{A} watches the wasp", busy: "{A} keeps {A:their} eyes on the crossword",
   unaware: "{A} raises the glass to {A:their} lips", aware: "{A} pours the lemonade away"}
- {setting: study, opening: "{A} dusts a bookshelf beside an armchair. A cat waits on the rug",
   act: "the cat jumps onto the armchair", sees: "{A} watches the cat", busy: "{A} stays facing the bookshelf",
   unaware: "{A} starts to sit on the cat", aware: "{A} strokes the cat"}
- {setting: windy pier, opening: "{A} reels in a fishing line, a cap lying on the rail",
   act: "a gust blows the cap into the sea", sees: "{A} watches the cap", busy: "{A} keeps {A:their} eyes on the reel",
   unaware: "{A} looks under the bench", aware: "{A} leans over the rail"}
- {setting: farmyard, opening: "{A} mends a fence beside a basket of carrots. A goat stretches towards it",
   act: "the goat pushes its head into the basket", sees: "{A} watches the goat", busy: "{A} stays facing the fence",
   unaware: "{A} hammers in a nail", aware: "{A} shoos the goat away"}
- {setting: small kitchen, opening: "{A} washes dishes, a pan of milk heating on the stove behind",
   act: "the milk boils over", sees: "{A} watches the pan", busy: "{A} keeps {A:their} back to the stove",
   unaware: "{A} holds a plate up to the light", aware: "{A} pulls the pan off the stove"}
- {setting: seafront, opening: "{A} looks through binoculars beside a paper cone of fries. A seagull lands on the wall",
   act: "the seagull pecks at the fries", sees: "{A} watches the seagull", busy: "{A} keeps looking through the binoculars",
   unaware: "{A} eats one of the fries", aware: "{A} drops the fries in a bin"}
- {setting: attic, opening: "{A} sorts old letters beside a slipper. A mouse peeps from under a trunk",
   act: "the mouse runs into the slipper", sees: "{A} watches the mouse", busy: "{A} keeps {A:their} eyes on the letters",
   unaware: "{A} slides a foot into the slipper", aware: "{A} pokes the slipper with a broom"}
- {setting: supermarket, opening: "{A} compares two tins, a shopping cart just behind",
   act: "the cart rolls away down the aisle", sees: "{A} watches the cart", busy: "{A} keeps {A:their} eyes on the tins",
   unaware: "{A} lets a tin fall to the floor", aware: "{A} dashes after the cart"}
- {setting: forest trail, opening: "{A} checks a compass in front of a fallen log. Something stirs in the leaves",
   act: "a snake slides onto the log", sees: "{A} watches the snake", busy: "{A} looks down at the compass",
   unaware: "{A} puts a foot on the log", aware: "{A} backs away from the log"}
