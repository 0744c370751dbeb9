# About 50 units across, standing on the origin.
parcel package object box carton case tin: box tint -24 -40 24 0 3; line cream 3 0 -40 0 0; line cream 3 -24 -20 24 -20
gift gift-box present: box tint -23 -38 23 0 2; ~box yellow -5 -38 5 0; oval yellow -10 -45 9 6; oval yellow 10 -45 9 6
apple=red peach=ffab7a plum=7a3a8c apricot=orange fruit=red: oval tint 0 -22 23 22; line brown 4 0 -40 2 -52; blob leaf 3 -46 12 -60 24 -52 14 -43; ~oval pale -10 -29 4 7
orange=orange tangerine=fa9a2a grapefruit=f9a860 clementine=orange: oval tint 0 -23 23; blob leaf 0 -44 8 -57 22 -50 12 -42; ~oval shade 8 -16 1.4; ~oval shade 13 -24 1.4; ~oval shade 3 -9 1.4; ~oval pale -9 -30 5
tomato=red persimmon=f5772a: oval tint 0 -20 25 20; poly leaf -15 -38 -4 -41 0 -50 4 -41 15 -38 5 -35 0 -28 -5 -35; ~oval pale -13 -24 3 5
lemon=yellow lime=7cc63e mango=f7a83a: blob tint -34 -19 -18 -27 -10 -41 14 -41 20 -27 34 -21 20 -13 12 1 -12 1 -20 -12; ~oval pale -6 -28 8 3
pear=b9cf4c avocado=5b8a3a: blob tint -9 -54 9 -54 12 -34 28 -18 18 2 -18 2 -28 -18 -12 -34; line brown 4 0 -52 3 -62
banana=yellow: blob tint -32 -42 -22 -20 6 -16 36 -30 24 -2 -8 4 -34 -14; line brown 5 -29 -35 -30 -44
strawberry=red berry=red: blob tint -28 -44 28 -44 16 -12 0 6 -16 -12; poly leaf -18 -44 -4 -47 0 -56 4 -47 18 -44 0 -36; ~oval yellow -9 -28 2; ~oval yellow 9 -28 2; ~oval yellow 0 -20 2; ~oval yellow 0 -8 2
cherry=c2223a: line green 3 -14 -22 6 -54 15 -22; oval tint -14 -13 13; oval tint 15 -13 13; ~oval pale -18 -17 3; ~oval pale 11 -17 3
grapes=purple: line brown 4 0 -46 4 -58; oval tint -16 -40 8; oval tint 16 -40 8; oval tint 0 -42 8; oval tint -9 -26 8; oval tint 9 -26 8; oval tint 0 -10 8; blob leaf 4 -52 16 -64 26 -54
watermelon=green: blob tint -38 -44 -34 -10 0 6 34 -10 38 -44; ~blob f2545b -31 -42 -27 -15 0 -3 27 -15 31 -42; ~oval ink -12 -28 2 3; ~oval ink 0 -19 2 3; ~oval ink 12 -28 2 3
melon=c5d977 coconut=brown: oval tint 0 -25 30 25; curve shade 2 -8 -48 -24 -25 -8 -2; curve shade 2 8 -48 24 -25 8 -2; line shade 2 0 -49 0 -1
pumpkin=orange squash=orange: box green -4 -54 4 -40 2; oval tint -14 -22 18 22; oval tint 14 -22 18 22; oval tint 0 -22 13 22
pineapple=edb43a: poly green -8 -40 -20 -62 -6 -54 0 -72 6 -54 20 -62 8 -40; oval tint 0 -22 18 22; line shade 2 -13 -34 14 -10; line shade 2 13 -34 -14 -10; line shade 2 -16 -20 3 -2; line shade 2 16 -20 -3 -2
carrot=orange parsnip=cream: line green 5 16 -42 18 -62; line green 5 16 -42 34 -56; line green 5 16 -42 36 -42; blob tint 6 -54 28 -32 -22 2 -30 4 -26 -6; line shade 2 0 -28 6 -22
radish=e0405e turnip=c99ad6 beet=8c2450: blob leaf 0 -32 -24 -56 -8 -66; blob leaf 0 -32 24 -56 8 -66; line cream 3 0 -6 2 4; oval tint 0 -22 19 18; ~oval cream 0 -10 11 5
onion=d9a05b garlic=cream: blob tint 0 -62 6 -42 30 -28 20 2 -20 2 -30 -28 -6 -42; curve shade 2 -2 -42 -16 -22 -6 -2; curve shade 2 2 -42 16 -22 6 -2
potato=c9a06a sweet-potato=c4684e stone=grey rock=grey pebble=grey: blob tint -34 -12 -22 -38 8 -36 34 -32 32 -4 -4 4; ~oval shade -12 -20 2; ~oval shade 12 -24 2; ~oval shade 6 -11 2
cabbage=a5d28a lettuce=7fcb55 salad=7fcb55 vegetable=leaf: oval shade -16 -20 16 19; oval shade 16 -20 16 19; oval tint 0 -26 22 24; curve pale 3 0 -4 -4 -24 2 -44; line pale 2 -2 -20 -13 -32; line pale 2 -2 -18 12 -30
spinach=2f8a44 leaf=leaf herbs=leaf: blob tint 0 -6 -38 -30 -24 -56 -2 -34; blob tint 0 -6 38 -30 24 -56 2 -34; blob tint 0 -4 -16 -42 0 -66 16 -42; line pale 3 0 0 0 -48
broccoli=2f8a44 cauliflower=cream: poly a5d28a -7 0 7 0 12 -30 -12 -30; oval tint -17 -34 13; oval tint 17 -34 13; oval tint 0 -44 16
celery=a5d66a leek=a5d66a: oval leaf -12 -58 9; oval leaf 12 -58 9; oval leaf 0 -63 9; tube tint 7 -6 -3 -12 -52; tube tint 7 6 -3 12 -52; tube tint 7 0 -3 0 -54
asparagus=6fa845: tube tint 5 -8 -3 -13 -52; tube tint 5 8 -3 13 -52; tube tint 5 0 -3 0 -56; oval shade -13 -54 4 8; oval shade 13 -54 4 8; oval shade 0 -58 4 8; box red -12 -25 12 -19
cucumber=3c8c3f zucchini=3c8c3f: tube tint 17 -26 -10 4 -14 26 -42; curve pale 2 -22 -12 2 -17 20 -38
eggplant=5d2f7a aubergine=5d2f7a: blob tint 10 -54 28 -44 16 -8 -14 6 -34 -10 -20 -30 0 -34; poly leaf 6 -48 18 -54 24 -62 24 -52 27 -40 17 -44
peas=6fbf44 beans=4f9f44: blob shade -38 -26 -14 -34 20 -32 38 -34 24 -4 -18 -2; oval tint -16 -19 7; oval tint 0 -18 7; oval tint 16 -20 7
corn=yellow: oval tint 0 -33 12 29; line shade 1.5 -4 -58 -4 -14; line shade 1.5 4 -58 4 -14; line shade 1.5 -10 -46 10 -46; line shade 1.5 -11 -35 11 -35; blob leaf 2 2 -20 -6 -24 -44 -6 -18; blob leaf -2 2 20 -6 24 -44 6 -18
pepper=green: line shade 5 0 -42 6 -54; box tint -23 -44 0 0 11; box tint 0 -44 23 0 11; box tint -10 -42 10 1 10
tie necktie: poly tint -6 -54 6 -54 13 -12 0 2 -13 -12; poly shade -9 -66 9 -66 5 -54 -5 -54; line pale 3 -7 -32 7 -41; line pale 3 -9 -17 9 -28
scarf shawl ribbon: box shade -2 -46 14 -12; box tint -26 -60 26 -42 9; box tint -20 -48 -3 -7; line white 4 -18 -18 -5 -18; line white 4 -18 -28 -5 -28; line tint 3 -18 -6 -18 1; line tint 3 -11 -6 -11 1; line tint 3 -5 -6 -5 1
shirt t-shirt=4f9fb8 undershirt=white underclothes=white blouse jersey: poly tint -10 -52 0 -46 10 -52 33 -40 26 -27 18 -31 18 0 -18 0 -18 -31 -26 -27 -33 -40
sweater sweatshirt jumper hoodie cardigan pajamas=8fb4de pyjamas=8fb4de clothes: poly tint -10 -54 0 -48 10 -54 24 -48 36 -10 26 -7 18 -30 18 0 -18 0 -18 -30 -26 -7 -36 -10 -24 -48; line pale 4 -16 -32 16 -32; line pale 4 -16 -20 16 -20
coat=a87848 jacket raincoat=yellow suit=46506a: poly tint -10 -60 10 -60 24 -54 35 -16 26 -13 18 -36 22 0 -22 0 -18 -36 -26 -13 -35 -16 -24 -54; poly cream -8 -59 8 -59 0 -42; line ink 2 0 -42 0 0; ~oval ink 6 -30 2; ~oval ink 6 -18 2
trousers=8a7458 pants=6f8a5f slacks=grey jeans=4a72b0: poly tint -18 -58 18 -58 24 0 6 0 0 -38 -6 0 -24 0; line shade 4 -17 -53 17 -53
underpants=white shorts: poly tint -25 -34 25 -34 28 -4 6 0 0 -12 -6 0 -28 -4; line blue 4 -24 -31 24 -31
skirt: poly tint -14 -44 14 -44 31 0 -31 0; line shade 5 -13 -41 13 -41; line shade 2 -6 -36 -12 -2; line shade 2 6 -36 12 -2
dress gown apron: poly tint -13 -64 -6 -64 0 -56 6 -64 13 -64 10 -38 28 0 -28 0 -10 -38; line white 4 -9 -38 9 -38
socks stockings=c99a86: tube tint 13 -10 -50 -8 -8 -10 -8 -26 -7; tube tint 13 20 -50 22 -8 20 -8 6 -7; line white 4 -15 -48 -5 -48; line white 4 15 -48 25 -48
shoes=brown slippers=pink sneakers sandals: blob tint -22 -44 0 -34 34 -28 34 -14 -24 -14; blob tint -32 -30 -8 -20 26 -14 26 2 -34 2; line white 3 -28 -2 20 -2
boots=brown: poly shade -4 -52 16 -52 16 -22 34 -14 34 -4 -4 -4; poly tint -26 -48 -6 -48 -6 -18 14 -10 14 0 -26 0
hat=c99a5b helmet: oval tint 0 -9 34 9; box tint -18 -40 18 -10 9; ~box red -18 -19 18 -12
cap: blob tint -26 -4 -26 -40 20 -40 20 -4; box shade -24 -10 38 -3 4
belt=brown collar=red leash=red: tube tint 8 0 -8 -34 -8 -34 -36 34 -36 34 -8 0 -8; box gold -8 -16 8 0 2; ~box brown -4 -12 4 -4
gloves mittens: tube tint 9 -10 -20 -24 -32; box tint -14 -52 18 -8 15; box white -14 -11 18 0 3
ball tennis-ball=d4e04a football=white marble yarn globe=blue: oval tint 0 -24 24; curve white 5 -21 -32 0 -18 21 -32; curve pale 4 -17 -10 0 -3 17 -10
book recipe-book notebook diary journal novel album passport=8c2450 sketchbook dictionary cookbook: box tint -21 -54 21 0 3; ~box shade -21 -54 -14 0; ~box cream -7 -43 14 -30; ~box white -14 -6 21 -2
letter=white envelope=cream card=white invitation=white postcard=white: box tint -29 -38 29 0 2; line ink 2 -28 -37 0 -16 28 -37; ~oval red 0 -16 5
paper=white note=white document=white report=white script=white file=ecc873 folder=ecc873 map=cream newspaper=white list=white recipe=white ticket=yellow bill=white bookmark=red homework=white contract=white magazine menu=cream: box tint -21 -54 21 0 1; line grey 3 -13 -42 13 -42; line grey 3 -13 -31 13 -31; line grey 3 -13 -20 13 -20; line grey 3 -13 -10 3 -10
photo photograph picture painting drawing frame portrait poster canvas: box wood -28 -46 28 0 2; ~box glass -22 -40 22 -6; ~poly leaf -22 -6 -8 -28 4 -14 11 -21 22 -6; ~oval yellow 12 -32 5
key=gold keychain=gold: tube tint 6 -6 -22 30 -22; tube tint 5 27 -22 27 -10; tube tint 5 16 -22 16 -12; oval tint -18 -22 14; oval white -20 -22 3
phone=black smartphone=black tablet=black remote=black calculator=grey: box tint -15 -54 15 0 5; ~box 8fd0f0 -11 -48 11 -10 2; ~oval white 0 -5 2
laptop=silver computer=silver: box tint -26 -44 26 -8 3; ~box 4f8fd0 -22 -40 22 -12; poly tint -26 -8 26 -8 34 0 -34 0
camera=black radio: box grey -18 -44 -2 -34 2; box tint -29 -37 29 0 5; oval silver 2 -18 13; ~oval 4f8fd0 2 -18 8
watch=gold wristwatch=gold clock=red compass=gold stopwatch=silver timer=red: box brown -8 -58 8 0 4; oval tint 0 -29 19; ~oval white 0 -29 15; line ink 2.5 0 -40 0 -29 8 -24
ring=gold bracelet=gold earrings=gold: tube tint 5 0 -3 -19 -3 -19 -36 19 -36 19 -3 0 -3; poly glass -11 -46 -6 -53 6 -53 11 -46 0 -35
necklace=gold medal=gold locket=gold pendant=gold badge=gold brooch=gold: curve shade 4 -18 -58 -22 -30 0 -20 22 -30 18 -58; oval tint 0 -13 12; ~oval pale 0 -13 6
coin=gold money=gold: oval tint 0 -20 20; ~oval shade 0 -20 14; ~oval tint 0 -20 11
wallet=brown purse: box leaf -18 -42 18 -28; box tint -27 -35 27 0 5; box shade 10 -24 29 -12 4; ~oval gold 18 -18 3
bag handbag backpack suitcase=brown briefcase=brown sack=cdb287: curve ink 4 -13 -36 -12 -60 12 -60 13 -36; poly tint -22 -38 22 -38 27 0 -27 0; oval gold 0 -26 3
glasses=black spectacles=black sunglasses=black goggles binoculars=black: line tint 4 -34 -24 34 -24; oval tint -16 -18 13; oval tint 16 -18 13; ~oval glass -16 -18 10; ~oval glass 16 -18 10
mug cup coffee=white tea=white latte=white: tube tint 5 14 -33 34 -32 34 -12 14 -10; box tint -20 -42 17 0 7; ~oval brown -1.5 -37 15 3
glass=glass drink=orange juice=orange water=8fd0f0 lemonade=yellow: poly glass -16 -50 16 -50 12 0 -12 0; ~poly tint -14 -34 14 -34 11 -2 -11 -2
bottle=5fae88 wine=7a2440 milk=white flask thermos perfume=pink oil=gold: box tint -6 -62 6 -36 2; box tint -15 -44 15 0 9; ~box cream -15 -30 15 -12; box red -7 -66 7 -60
jar=e9b44c honey=e9b44c jam=c2223a paint can: box tint -20 -42 20 0 8; box silver -18 -50 18 -41 3; ~box cream -13 -30 13 -12 3
teapot kettle=silver pitcher jug pot watering-can=green: tube tint 6 -16 -16 -30 -22 -34 -38; tube tint 5 18 -34 38 -32 34 -12 18 -12; oval tint 0 -21 23 21; oval shade 0 -44 5
bowl dog-bowl=red plate=white dish=white soup=white pan=black: oval cream 0 -26 27 6; blob tint -32 -28 -30 -24 -16 2 16 2 30 -24 32 -28
cake=pink pie=dba85d: box white -32 -5 32 0 2; box e9c48d -26 -34 26 -5 3; box tint -27 -40 27 -27 6; ~box tint -26 -19 26 -14; oval red 0 -46 6
cupcake=pink muffin=brown: poly 8fc4de -20 -24 20 -24 14 0 -14 0; oval tint 0 -30 23 12; oval tint 0 -40 14 9; oval red 0 -52 4
cookie=dba85d biscuit=dba85d doughnut=pink donut=pink pizza=f2c24a: oval tint 0 -24 24; ~oval hollow -9 -32 3.5; ~oval hollow 10 -29 3.5; ~oval hollow -6 -14 3.5; ~oval hollow 10 -13 3
bread=d99a52 loaf=d99a52 baguette=d99a52 croissant=d99a52 pastry=d99a52 dough=cream: box tint -33 -32 33 0 15; line cream 3 -18 -26 -12 -14; line cream 3 -3 -27 3 -15; line cream 3 12 -26 18 -14
sandwich burger lunch: box e9c48d -29 -10 29 0 4; box red -27 -16 27 -11 2; box leaf -31 -22 31 -16 3; box e9c48d -29 -36 29 -22 7
chocolate=6b4226 candy=red sweets=red: box 6b4226 -17 -54 17 -20 2; line ink 2 0 -54 0 -28; line ink 2 -17 -42 17 -42; box red -19 -30 19 0 2; ~box gold -19 -19 19 -11
cheese=yellow: poly tint -30 0 30 0 30 -26 10 -38 -30 -22; ~oval shade -12 -12 4; ~oval shade 14 -18 5
egg=cream: blob tint 0 -58 22 -26 18 2 -18 2 -22 -26
fish=7fb0d0: poly shade 16 -20 36 -36 36 -4; oval tint -6 -20 26 15; ~oval ink -20 -23 2.5
bear=b9824a teddy=b9824a toy=b9824a doll=pink puppet monkey=brown: oval tint -13 -54 7; oval tint 13 -54 7; oval tint -19 -24 7; oval tint 19 -24 7; oval tint 0 -18 16; oval tint -13 -5 8 6; oval tint 13 -5 8 6; oval tint 0 -43 16 14; ~oval cream 0 -38 7 5; ~oval ink 0 -40 2.4; ~oval ink -7 -47 2; ~oval ink 7 -47 2
cat=orange kitten=grey rabbit=white: tube tint 6 12 -6 32 -8 28 -30; oval tint 0 -17 17; poly tint -16 -44 -15 -63 -3 -52; poly tint 16 -44 15 -63 3 -52; oval tint 0 -42 17 14; ~oval ink -7 -44 2; ~oval ink 7 -44 2; ~oval pink 0 -38 2.5
duck=yellow bird: oval tint -3 -15 24 15; poly orange 22 -42 36 -36 22 -32; oval tint 12 -38 13; ~oval ink 15 -41 2
car=red truck train=green: box tint -18 -38 16 -18 8; box tint -33 -24 33 -7 6; ~box glass -12 -34 10 -24 3; oval black -18 -7 7; oval black 18 -7 7
flower=pink bouquet=pink rose=red tulip=red sunflower=yellow: line green 4 0 0 -16 -40; line green 4 0 0 16 -40; line green 4 0 0 0 -50; oval tint -18 -42 10; oval tint 18 -42 10; oval tint 0 -55 11; ~oval yellow -18 -42 4; ~oval yellow 18 -42 4; ~oval yellow 0 -55 4; poly cream -13 -24 13 -24 3 2 -3 2
plant flowerpot seedling cactus sapling: blob leaf 0 -22 -30 -44 -14 -58; blob leaf 0 -22 30 -44 14 -58; blob green 0 -20 -10 -52 0 -70 10 -52; poly c9705a -17 -24 17 -24 12 0 -12 0
vase: blob tint -14 -62 14 -62 6 -44 26 -24 14 2 -14 2 -26 -24 -6 -44; line white 4 -18 -22 18 -22
trophy=gold award=gold: tube tint 3 -14 -50 -32 -50 -14 -30; tube tint 3 14 -50 32 -50 14 -30; box tint -4 -26 4 -8; blob tint -20 -60 -19 -56 -16 -24 16 -24 19 -56 20 -60; box brown -16 -9 16 0 2
candle=cream lamp lantern=red: blob orange 0 -70 8 -50 0 -44 -8 -50; box tint -9 -44 9 -4 2; box gold -20 -6 20 0 3
flashlight=black torch=black microphone=black telescope=gold: box tint -30 -25 12 -9 3; poly silver 10 -25 28 -32 28 -2 10 -9; ~oval yellow 29 -17 4 14
umbrella: curve ink 4 0 -40 0 -4 -2 2 -12 2 -12 -8; blob tint -38 -32 -34 -34 -26 -66 26 -66 34 -34 38 -32
pen=blue pencil=yellow marker crayon paintbrush=wood brush=wood wand=black: poly cream -28 0 -24 -14 -15 -5; tube tint 9 -17 -12 22 -50
scissors=red pliers=red: tube silver 4 -10 -18 16 -56; tube silver 4 10 -18 -16 -56; oval tint -12 -10 9; oval tint 12 -10 9; ~oval white -12 -10 4; ~oval white 12 -10 4
hammer tool axe chisel: tube wood 7 0 -3 0 -46; box grey -22 -58 20 -42 3
dog=c99a5b puppy=c99a5b: tube tint 5 14 -8 28 -14 28 -28; oval tint 0 -17 17; oval tint 0 -43 17 15; oval brown -18 -39 6 12; oval brown 18 -39 6 12; ~oval cream 0 -37 8 6; ~oval ink 0 -40 3; ~oval ink -7 -47 2; ~oval ink 7 -47 2
wrench=silver spanner=silver: tube tint 8 0 -4 0 -40; poly tint -14 -58 -6 -58 -6 -46 6 -46 6 -58 14 -58 15 -42 7 -34 -7 -34 -15 -42
screwdriver=red: tube silver 3 0 -26 20 -54; tube tint 11 -14 -6 -1 -24
trowel=silver shovel=silver spade=silver: tube wood 6 0 -60 0 -26; blob tint -17 -36 -15 -32 15 -32 17 -36 14 -10 0 6 -14 -10
spoon=silver knife=silver fork=silver whisk=silver: tube brown 7 -20 -4 -4 -24; tube tint 5 -4 -24 10 -42; oval tint 14 -47 10 12
guitar=d9863a violin=a3572a ukulele=d9863a: tube brown 6 0 -30 0 -70; oval tint 0 -36 13 11; oval tint 0 -16 18 16; ~oval tint 0 -33 11; ~oval hollow 0 -24 5
headphones=black: tube tint 5 -22 -20 -24 -56 24 -56 22 -20; box red -30 -28 -16 0 6; box red 16 -28 30 0 6
kite: curve ink 2 0 -18 -8 -10 4 -6 -2 2; poly tint 0 -68 21 -46 0 -16 -21 -46; line white 2 0 -66 0 -18; line white 2 -19 -46 19 -46
shell=f7c9b5 seashell=f7c9b5: blob tint 0 6 -36 -26 -18 -48 18 -48 36 -26; line shade 2 0 -4 -16 -38; line shade 2 0 -4 0 -44; line shade 2 0 -4 16 -38
towel blanket cloth fabric napkin=white handkerchief=white sheet=white net rope=wood: box shade -29 -16 29 0 7; box tint -29 -32 29 -16 7; line white 3 14 -31 14 -1
harmonica=silver: box tint -31 -22 31 0 4; ~box brown -28 -16 28 -6; line cream 3 -20 -11 -17 -11; line cream 3 -8 -11 -5 -11; line cream 3 5 -11 8 -11; line cream 3 17 -11 20 -11
stapler=red: box grey -30 -8 30 0 3; tube silver 5 -26 -12 26 -20; tube tint 10 -25 -18 26 -31
ice-cream=pink cone=pink: poly wood -14 -34 14 -34 0 2; oval cream 0 -38 16 11; oval tint 0 -52 13
snake=leaf worm=pink: tube tint 10 -30 -6 30 -2 28 -24 -24 -16 -22 -40 8 -46; line red 2 18 -46 32 -44; oval tint 12 -47 11 8; ~oval ink 14 -50 2
spider=black: line ink 3 -30 -2 -22 -26 22 -26 30 -2; line ink 3 -20 0 -14 -20 14 -20 20 0; line ink 3 -34 -24 -22 -40 0 -22 22 -40 34 -24; oval tint 0 -24 13; ~oval white -5 -24 3; ~oval white 5 -24 3
drill=yellow scanner=grey: line grey 4 16 -38 38 -38; box black -20 -32 -4 0 3; box tint -26 -48 18 -28 6
chessboard: box cream -26 -52 26 0; ~box ink -26 -52 -13 -39; ~box ink 0 -52 13 -39; ~box ink -13 -39 0 -26; ~box ink 13 -39 26 -26; ~box ink -26 -26 -13 -13; ~box ink 0 -26 13 -13; ~box ink -13 -13 0 0; ~box ink 13 -13 26 0
mirror=gold: tube tint 7 0 -3 0 -24; oval tint 0 -42 19 22; ~oval glass 0 -42 15 18; line white 3 -6 -38 4 -52
trumpet=gold horn=gold: tube tint 4 -12 -24 -16 -8 10 -8 8 -24; tube tint 5 -34 -26 16 -26; poly tint 12 -29 34 -42 34 -10 12 -23; line ink 3 -8 -28 -8 -37; line ink 3 0 -28 0 -37
mask=leaf: poly cream -20 -44 -22 -64 -8 -52; poly cream 20 -44 22 -64 8 -52; oval tint 0 -27 23 27; ~oval ink -9 -33 5; ~oval ink 9 -33 5; ~poly white -13 -17 13 -17 9 -7 4 -14 0 -7 -4 -14 -9 -7
toothbrush: box white 12 -56 24 -40 2; tube tint 6 -14 -3 12 -54
bucket=aab7c2: curve ink 3 -22 -38 -20 -66 20 -66 22 -38; poly tint -24 -40 24 -40 17 0 -17 0
basket=dba85d: tube shade 4 -22 -28 -20 -62 20 -62 22 -28; oval cream -9 -31 9; oval cream 9 -32 9; poly tint -28 -28 28 -28 20 0 -20 0; line shade 2 -24 -14 24 -14
cushion pillow: blob tint -34 -46 -26 -44 0 -39 26 -44 34 -46 28 -22 34 2 26 0 0 -4 -26 0 -34 2 -28 -22; ~oval shade 0 -22 3
pinwheel: tube wood 4 0 0 0 -44; poly red 0 -44 0 -68 14 -56; poly yellow 0 -44 24 -44 12 -30; poly blue 0 -44 0 -20 -14 -32; poly green 0 -44 -24 -44 -12 -58
kit=red: curve ink 4 -10 -36 -9 -50 9 -50 10 -36; box tint -28 -38 28 0 5; line white 6 0 -28 0 -10; line white 6 -9 -19 9 -19
tape=silver: oval tint 0 -22 22; oval cream 0 -22 11
speaker=black drive=black walkie-talkie=black: box tint -18 -48 18 0 5; oval grey 0 -17 11; ~oval leaf 0 -39 3
robot=silver figurine figure statue=grey: tube shade 6 -22 -14 -14 -30 14 -30 22 -14; box shade -11 -12 11 0; box tint -13 -35 13 -11 3; box tint -12 -56 12 -37 4; ~oval red -5 -48 3; ~oval red 5 -48 3
typewriter=black: box white -16 -52 16 -26; box tint -29 -28 29 0 5; line white 3 -20 -18 20 -18; line white 3 -16 -9 16 -9
stethoscope=black: curve tint 4 -22 -58 -24 -28 4 -28 2 -58; curve tint 4 -10 -30 -10 0 20 0 22 -24; oval silver 22 -28 8
popcorn=red: oval cream -13 -42 9; oval cream 13 -42 9; oval cream 0 -49 10; poly tint -22 -38 22 -38 15 0 -15 0; line white 5 -8 -36 -6 -2; line white 5 8 -36 6 -2
balloon=red: curve ink 2 0 -24 -6 -14 4 -8 0 2; oval tint 0 -48 20 24; ~oval pale -8 -56 4 7
open-book: box brown -40 -52 40 -2 3; box white -36 -50 0 -6; box white 0 -50 36 -6; line grey 2 -30 -38 -6 -38; line grey 2 -30 -26 -6 -26; line grey 2 6 -38 30 -38; line grey 2 6 -26 30 -26
