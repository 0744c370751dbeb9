# B tells C something, and shows it so that a viewer can follow. The sequel then meets A, who has `heard` it or `missed` it.
- setting: office
  news: "{B} talks to {C}[, holding up a plane ticket and pointing to the door]"
  sequel: {action: gesture, actor: B, target: A, manner: wave, text: "{B} [picks up a suitcase and ]waves goodbye to {A}"}
  heard: sad
  missed: surprise
- setting: break room
  news: "{B} talks to {C}[, laughing, and drops a rubber spider into the cookie jar]"
  sequel: {action: search, actor: A, thing: rubber spider, place: {name: cookie jar}, found: true}
  heard: neutral
  missed: fear
  also: [surprise]
- setting: kitchen
  news: "{B} warns {C}[, pointing at a carton of milk and pinching {B:their} nose]"
  sequel: {action: give, actor: C, target: A, thing: milk, text: "{C} passes the sour milk to {A}[, who lifts it towards {A:their} face]"}
  heard: neutral
  missed: disgust
  also: [surprise]
- setting: living room
  news: "{B} talks to {C}[, showing a photo of a puppy and pointing at a big box]"
  sequel: {action: search, actor: A, thing: puppy, place: {name: big box}, found: true}
  heard: happy
  missed: surprise
- setting: workshop
  news: "{B} talks to {C}[, showing the cracks in an old vase and pointing at a hammer]"
  sequel: {action: handle, actor: C, thing: vase, text: "{C} smashes the vase with the hammer"}
  heard: neutral
  missed: fear
  also: [surprise]
- setting: rehearsal room
  news: "{B} talks to {C}[, tapping a script and miming a slow fall]"
  sequel: {action: act, actor: C, text: "{C} [clutches {C:their} chest and ]sinks to the floor"}
  heard: happy
  missed: fear
  also: [surprise]
- setting: dining room
  news: "{B} talks to {C}[, showing the mold on the cake and pointing at the trash can]"
  sequel: {action: move, actor: C, thing: cake, place: {name: trash can}, text: "{C} tips the whole cake into the trash can"}
  heard: neutral
  missed: angry
  also: [surprise]
- setting: classroom
  news: "{B} talks to {C}[, holding up a balloon and a pin and counting down on {B:their} fingers]"
  sequel: {action: handle, actor: B, thing: balloon, text: "{B} bursts the balloon"}
  heard: neutral
  missed: fear
  also: [surprise]
- setting: garden
  news: "{B} talks to {C}[, showing the rotten roots of a rose bush and handing over a shovel]"
  sequel: {action: handle, actor: C, thing: shovel, text: "{C} digs up the rose bush with the shovel"}
  heard: sad
  missed: angry
  also: [surprise]
- setting: cafe
  news: "{B} whispers to {C}[ and slips a ring out of {B:their} pocket to show it]"
  sequel: {action: give, actor: B, target: A, thing: ring, text: "{B} [kneels and ]offers the ring to {A}"}
  heard: happy
  missed: surprise
- setting: study
  news: "{B} talks to {C}[, holding up a signed contract beside a spare copy of it]"
  sequel: {action: handle, actor: C, thing: contract, text: "{C} tears one copy of the contract in half"}
  heard: neutral
  missed: angry
  also: [surprise]
- setting: bakery
  news: "{B} talks to {C}[, showing that a lifelike worm is made of candy]"
  sequel: {action: handle, actor: C, thing: candy, text: "{C} [dangles the candy worm over {C:their} mouth and eats it|eats the candy worm]"}
  heard: happy
  missed: disgust
  also: [surprise]
- setting: garage
  news: "{B} talks to {C}[, laying money on the bench and pointing at the guitar]"
  sequel: {action: leave, actor: B, thing: guitar, text: "{B} [picks up the guitar and ]walks out with [it|the guitar]"}
  heard: neutral
  missed: angry
  also: [surprise]
- setting: library
  news: "{B} talks to {C}[, pointing at a trophy on the shelf and then at a name on a list]"
  sequel: {action: give, actor: C, target: A, thing: trophy, text: "{C} presents the trophy to {A}"}
  heard: happy
  missed: surprise
- setting: campsite
  news: "{B} talks to {C}[, wiggling a rubber snake and tucking it into a backpack]"
  sequel: {action: search, actor: A, thing: rubber snake, place: {name: backpack}, found: true}
  heard: happy
  missed: fear
  also: [surprise]
- setting: painter's studio
  news: "{B} talks to {C}[, holding up a finished portrait beside a rough practice painting]"
  sequel: {action: handle, actor: B, thing: practice painting, text: "{B} rolls white paint over the practice painting"}
  heard: neutral
  missed: surprise
- setting: locker room
  news: "{B} talks to {C}[, showing a bandaged wrist and shaking {B:their} head]"
  sequel: {action: give, actor: B, target: A, thing: jersey, text: "{B} hands {B:their} team jersey to {A}"}
  heard: sad
  missed: surprise
- setting: flower shop
  news: "{B} talks to {C}[, writing on a card and tying it to a bouquet]"
  sequel: {action: give, actor: C, target: A, thing: bouquet, text: "{C} delivers the bouquet to {A}"}
  heard: happy
  missed: surprise
- setting: science lab
  news: "{B} talks to {C}[ while pouring green lemonade from its bottle into a flask]"
  sequel: {action: handle, actor: C, thing: flask, text: "{C} drinks the green liquid straight from the flask"}
  heard: neutral
  missed: fear
  also: [surprise]
- setting: hotel lobby
  news: "{B} talks to {C}[, lining up two identical suitcases and showing their name tags]"
  sequel: {action: leave, actor: C, thing: suitcase, text: "{C} wheels one suitcase away through the door"}
  heard: neutral
  missed: angry
  also: [surprise]
- setting: farmhouse kitchen
  news: "{B} talks to {C}[ while filling a brand-new dog bowl with chocolate cereal]"
  sequel: {action: handle, actor: B, thing: dog bowl, text: "{B} eats a handful out of the dog bowl"}
  heard: happy
  missed: disgust
  also: [surprise]
- setting: music room
  news: "{B} talks to {C}[, holding up a moving box and pointing at the violin]"
  sequel: {action: move, actor: B, thing: violin, place: {name: moving box}, text: "{B} packs the violin in the moving box"}
  heard: sad
  missed: surprise
- setting: attic
  news: "{B} talks to {C}[, cutting two eyeholes in a white sheet]"
  sequel: {action: handle, actor: C, thing: sheet, text: "{C} throws the sheet over {C:their} head[ and lunges like a ghost]"}
  heard: happy
  missed: fear
  also: [surprise]
- setting: toy shop
  news: "{B} talks to {C}[, showing how a toy robot snaps apart and clicks back together]"
  sequel: {action: handle, actor: C, thing: toy robot, text: "{C} pulls the head off the toy robot"}
  heard: neutral
  missed: angry
  also: [surprise]
