# What belongs to someone's sightline. The origin is on the floor, so those on the wall are drawn high up.
window: box white -110 -370 110 -200 3; ~box c4e6f8 -100 -360 100 -210; ~oval white -50 -325 28 11; ~box b4dba0 -100 -238 100 -210; line white 6 0 -360 0 -210; line white 6 -100 -285 100 -285
television: box black -115 -360 115 -215 6; ~box 3f9d58 -106 -351 106 -224; line white 3 0 -351 0 -224; ~oval white -55 -280 10; ~box red -90 -315 -78 -280; ~box blue 60 -320 72 -285
mirror: box silver -125 -375 115 -200 14; ~box glass -115 -365 105 -210 10; line white 5 40 -310 80 -350; line white 3 62 -308 92 -338
painting: box gold -125 -375 115 -200 2; ~box f6d9a8 -113 -363 103 -212; ~poly leaf -113 -212 -60 -320 -10 -255 35 -295 103 -212; ~oval orange 60 -330 18
clock: oval white 0 -355 40; line ink 5 0 -355 0 -384; line ink 5 0 -355 20 -345
flock: curve ink 4 -80 -370 -66 -382 -55 -366 -44 -382 -30 -370; curve ink 4 -10 -395 4 -407 15 -391 26 -407 40 -395; curve ink 4 20 -350 34 -362 45 -346 56 -362 70 -350
screen: poly a33f4a -40 -330 -13 -342 -13 10 -40 22; poly c4606a -13 -342 14 -330 14 22 -13 10; poly a33f4a 14 -330 40 -342 40 10 14 22
stool: tube brown 7 -22 10 -16 -48; tube brown 7 22 10 16 -48; box wood -30 -60 30 -46 6
glass:
  shapes: box e4f6fb -66 -124 66 0 3
  front: line 8fc3d4 5 -66 -124 66 -124 66 0 -66 0 -66 -124; line white 5 -54 -84 -30 -112; line white 3 -52 -66 -18 -106
