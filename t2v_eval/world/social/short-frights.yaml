# B springs something on A. Unseen it startles or upsets A (`missed`); A, who sees it coming, shows `seen` instead.
- {setting: office, thing: balloon, opening: "{A} types at a desk. {B} stands behind with a balloon and a pin",
   act: "{B} pops the balloon", busy: "{A} keeps {A:their} eyes on the screen", missed: [fear, surprise], seen: [happy]}
- {setting: break room, thing: rubber spider, opening: "{A} stirs a cup of tea. {B} holds a rubber spider on a string",
   act: "{B} lowers the rubber spider onto the table", busy: "{A} looks away from {B}", missed: [fear, disgust], seen: [happy]}
- {setting: music room, thing: cymbals, opening: "{A} tunes a guitar. {B} tiptoes up with a pair of cymbals",
   act: "{B} crashes the cymbals together", busy: "{A} looks down at the strings", missed: [fear, surprise], seen: [angry]}
- {setting: backyard, thing: water pistol, opening: "{A} hangs out washing. {B} takes aim with a water pistol",
   act: "{B} squirts water at {A}", busy: "{A} keeps {A:their} back turned", missed: [surprise], seen: [angry]}
- {setting: dining room, thing: cake, opening: "{A} reads a newspaper at the table. {B} carries in a cake with lit candles",
   act: "{B} sets the cake on the table", busy: "{A} stays hidden behind the newspaper", missed: [surprise], seen: [happy]}
- {setting: campsite, thing: rubber snake, opening: "{A} pokes the fire. {B} holds a rubber snake with its price tag on",
   act: "{B} tosses the rubber snake beside the fire", busy: "{A} stares into the flames", missed: [fear, surprise], seen: [happy]}
- {setting: library, thing: book, opening: "{A} takes notes at a long table. {B} holds a huge book high above it",
   act: "{B} lets the book slam onto the table", busy: "{A} keeps {A:their} eyes on the notes", missed: [fear, surprise], seen: [angry]}
- {setting: beach, thing: ice cube, opening: "{A} sunbathes in a deckchair. {B} leans over with an ice cube",
   act: "{B} presses the ice cube to the arm of {A}", busy: "{A} keeps {A:their} eyes shut", missed: [surprise, fear], seen: [happy]}
- {setting: cafeteria, thing: plastic fly, opening: "{A} unfolds a napkin over a bowl of soup. {B} holds a plastic fly from a joke shop",
   act: "{B} drops the plastic fly into the soup", busy: "{A} looks down at the napkin", missed: [disgust], seen: [angry]}
- {setting: classroom, thing: paper bag, opening: "{A} marks a pile of essays. {B} holds an inflated paper bag",
   act: "{B} bursts the paper bag", busy: "{A} keeps {A:their} head down", missed: [fear, surprise], seen: [angry]}
- {setting: train station, thing: bouquet, opening: "{A} waits on the platform. {B} walks up behind with a bouquet",
   act: "{B} thrusts the bouquet in front of {A}", busy: "{A} keeps looking down the track", missed: [surprise], seen: [happy]}
- {setting: living room, thing: party popper, opening: "{A} dozes on the sofa. {B} creeps up with a party popper",
   act: "{B} fires the party popper", busy: "{A} keeps {A:their} eyes shut", missed: [fear, surprise], seen: [happy]}
- {setting: locker room, thing: whistle, opening: "{A} laces up a boot. {B} stands over the bench with a whistle",
   act: "{B} blows the whistle", busy: "{A} stays bent over the boot", missed: [surprise, fear], seen: [angry]}
- {setting: snowy park, thing: snowball, opening: "{A} pats a snowman into shape. {B} winds up with a snowball",
   act: "{B} throws the snowball at {A}", busy: "{A} stays facing the snowman", missed: [surprise, angry], seen: [happy]}
- {setting: toy shop, thing: puppet, opening: "{A} reads a price tag. {B} wears a crocodile puppet on one hand",
   act: "{B} snaps the puppet at the shoulder of {A}", busy: "{A} keeps {A:their} eyes on the tag", missed: [fear, surprise], seen: [happy]}
- {setting: workshop, thing: hammer, opening: "{A} threads a tiny screw. {B} raises a hammer over a steel drum",
   act: "{B} strikes the drum", busy: "{A} squints at the screw", missed: [fear, surprise], seen: [angry]}
- {setting: cafe, thing: ring, opening: "{A} gazes out of the window. {B} sits opposite with a ring in an open box",
   act: "{B} slides the ring across the table", busy: "{A} keeps facing the window", missed: [surprise], seen: [happy]}
- {setting: swimming pool, thing: bucket, opening: "{A} sits reading at the edge. {B} stands behind with a full bucket",
   act: "{B} empties the bucket over {A}", busy: "{A} keeps {A:their} eyes on the page", missed: [surprise], seen: [angry]}
- {setting: garage, thing: horn, opening: "{A} peers under the hood of a car. {B} reaches through its window",
   act: "{B} presses the car horn", busy: "{A} stays bent over the engine", missed: [fear, surprise], seen: [angry]}
- {setting: bedroom, thing: puppy, opening: "{A} folds laundry on the bed. {B} slips in with a puppy",
   act: "{B} puts the puppy on the bed", busy: "{A} keeps {A:their} back turned", missed: [surprise], seen: [happy]}
- {setting: farmyard, thing: feather, opening: "{A} leans on a gate. {B} sneaks up with a long feather",
   act: "{B} tickles the ear of {A} with the feather", busy: "{A} gazes across the field", missed: [surprise, fear], seen: [happy]}
- {setting: rooftop, thing: firecracker, opening: "{A} admires the night sky. {B} stands behind with a firecracker and a match",
   act: "{B} sets off the firecracker", busy: "{A} keeps looking up at the stars", missed: [fear, surprise], seen: [happy]}
- {setting: barbershop, thing: spray bottle, opening: "{A} waits in the chair. {B} raises a spray bottle",
   act: "{B} sprays cold water on {A}", busy: "{A} looks down at a magazine", missed: [surprise], seen: [angry]}
- {setting: cellar, thing: flashlight, opening: "{A} searches a dim shelf. {B} holds a flashlight under {B:their} own chin",
   act: "{B} leans in with a lit-up face", busy: "{A} stays facing the shelf", missed: [fear, surprise], seen: [happy]}
- {setting: fishing pier, thing: fish, opening: "{A} untangles a line. {B} holds a fat, freshly caught fish",
   act: "{B} drops the fish in the lap of {A}", busy: "{A} keeps {A:their} eyes on the line", missed: [surprise, fear], seen: [disgust]}
- {setting: airport, opening: "{A} scans the arrivals board. {B} runs up behind with open arms",
   act: "{B} hugs {A}", busy: "{A} keeps looking up at the board", missed: [surprise, fear], seen: [happy]}
- {setting: playground, thing: ball, opening: "{A} knits on a bench. {B} lines up a soft beach ball",
   act: "{B} bounces the ball off {A}", busy: "{A} keeps {A:their} eyes on the knitting", missed: [surprise], seen: [angry]}
- {setting: greenhouse, thing: toad, opening: "{A} labels flowerpots. {B} cups a warty toad in both hands",
   act: "{B} sets the toad on the workbench", busy: "{A} looks down at the labels", missed: [fear, surprise], seen: [disgust]}
- {setting: bakery, thing: flour, opening: "{A} ices a cake. {B} holds a palmful of flour",
   act: "{B} blows the flour at {A}", busy: "{A} keeps {A:their} eyes on the icing", missed: [surprise], seen: [happy]}
- {setting: school gym, thing: trophy, opening: "{A} packs a sports bag. {B} approaches with a golden trophy",
   act: "{B} pushes the trophy into the hands of {A}", busy: "{A} looks away from {B}", missed: [surprise], seen: [happy]}
