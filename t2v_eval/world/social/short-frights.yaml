# B leaves something unexpected, and A `finds` it. Unseen it startles A (`missed`). A who saw it shows any of `seen`.
# Nothing is loud or sudden, since people flinch at that even when they see it coming.
- setting: break room
  thing: rubber spider
  opening: "{B} stands beside a cookie jar, holding a lifelike rubber spider from a joke shop. {A} is a few steps away"
  act: "{B} drops the rubber spider into the jar"
  finds: "{A} opens the jar"
  missed: [fear, surprise]
  seen: [neutral, happy, angry]
- setting: campsite
  thing: rubber snake
  opening: "{B} stands beside a backpack, holding a lifelike rubber snake from a joke shop. {A} is a few steps away"
  act: "{B} coils the rubber snake inside the backpack"
  finds: "{A} opens the backpack"
  missed: [fear, surprise]
  seen: [neutral, happy, angry]
- setting: dining room
  thing: cake
  opening: "{B} stands beside an empty cake box, holding a birthday cake. {A} is a few steps away"
  act: "{B} sets the cake in the box"
  finds: "{A} opens the box"
  missed: [surprise]
  seen: [happy, neutral]
- setting: train station
  thing: bouquet
  opening: "{B} stands beside a suitcase, holding a huge bouquet. {A} is a few steps away"
  act: "{B} lays the bouquet on the suitcase"
  finds: "{A} reaches for the suitcase"
  missed: [surprise]
  seen: [happy, neutral]
- setting: bedroom
  thing: puppy
  opening: "{B} stands beside an empty laundry basket, holding a sleeping puppy. {A} is a few steps away"
  act: "{B} lays the puppy in the basket"
  finds: "{A} looks into the basket"
  missed: [surprise]
  seen: [happy, neutral]
- setting: school gym
  thing: trophy
  opening: "{B} stands beside an empty locker, holding a golden trophy. {A} is a few steps away"
  act: "{B} puts the trophy in the locker"
  finds: "{A} opens the locker"
  missed: [surprise]
  seen: [happy, neutral]
- setting: kitchen
  thing: rubber rat
  opening: "{B} stands beside a bread box, holding a lifelike rubber rat from a joke shop. {A} is a few steps away"
  act: "{B} shuts the rubber rat in the bread box"
  finds: "{A} opens the bread box"
  missed: [fear, surprise]
  seen: [neutral, happy, angry]
- setting: classroom
  thing: skeleton
  opening: "{B} stands beside a cupboard, holding a life-size plastic skeleton. {A} is a few steps away"
  act: "{B} stands the skeleton in the cupboard"
  finds: "{A} opens the cupboard"
  missed: [fear, surprise]
  seen: [neutral, happy, angry]
- setting: cellar
  thing: mask
  opening: "{B} has a lifelike werewolf mask hidden in a bag. {A} is a few steps away"
  act: "{B} pulls the mask on"
  finds: "{A} comes face to face with {B}"
  missed: [fear, surprise]
  seen: [neutral, happy, angry]
- setting: office
  thing: ball
  opening: "{B} stands beside a desk drawer, holding a bag of ping-pong balls. {A} is a few steps away"
  act: "{B} fills the drawer with the balls"
  finds: "{A} opens the drawer"
  missed: [surprise]
  seen: [happy, neutral, angry]
- setting: cafe
  thing: fish
  opening: "{B} stands beside an empty teapot, holding a goldfish in a bag of water. {A} is a few steps away"
  act: "{B} tips the goldfish into the teapot"
  finds: "{A} lifts the lid of the teapot"
  missed: [surprise]
  seen: [happy, neutral, angry]
- setting: living room
  thing: kitten
  opening: "{B} stands beside an empty shoe box, holding a sleeping kitten. {A} is a few steps away"
  act: "{B} lays the kitten in the shoe box"
  finds: "{A} looks into the shoe box"
  missed: [surprise]
  seen: [happy, neutral]
- setting: bathroom
  thing: duck
  opening: "{B} stands beside an empty cabinet, holding an armful of rubber ducks. {A} is a few steps away"
  act: "{B} fills the cabinet with the ducks"
  finds: "{A} opens the cabinet"
  missed: [surprise]
  seen: [happy, neutral, angry]
- setting: small kitchen
  thing: figurine
  opening: "{B} stands beside the fridge, holding a garden gnome. {A} is a few steps away"
  act: "{B} stands the gnome in the fridge"
  finds: "{A} opens the fridge"
  missed: [surprise]
  seen: [happy, neutral, angry]
- setting: hallway
  thing: money
  opening: "{B} stands beside an empty wallet, holding a thick wad of banknotes. {A} is a few steps away"
  act: "{B} slips the banknotes into the wallet"
  finds: "{A} opens the wallet"
  missed: [surprise]
  seen: [happy, neutral]
- setting: workshop
  thing: rubber hand
  opening: "{B} stands beside a toolbox, holding a lifelike rubber hand from a joke shop. {A} is a few steps away"
  act: "{B} lays the rubber hand in the toolbox"
  finds: "{A} opens the toolbox"
  missed: [fear, surprise]
  seen: [neutral, happy, angry]
- setting: beach
  thing: rubber scorpion
  opening: "{B} stands beside a folded towel, holding a lifelike rubber scorpion from a joke shop. {A} is a few steps away"
  act: "{B} hides the rubber scorpion under the towel"
  finds: "{A} lifts the towel"
  missed: [fear, surprise]
  seen: [neutral, happy, angry]
- setting: library
  thing: rubber bat
  opening: "{B} stands beside a large book, holding a lifelike rubber bat from a joke shop. {A} is a few steps away"
  act: "{B} hides the rubber bat under the book"
  finds: "{A} lifts the book"
  missed: [fear, surprise]
  seen: [neutral, happy, angry]
- setting: farmyard
  thing: rabbit
  opening: "{B} stands beside an empty bucket, holding a baby rabbit. {A} is a few steps away"
  act: "{B} lowers the rabbit into the bucket"
  finds: "{A} looks into the bucket"
  missed: [surprise]
  seen: [happy, neutral, angry]
- setting: music room
  thing: violin
  opening: "{B} stands beside an empty old violin case, holding a gleaming new violin. {A} is a few steps away"
  act: "{B} lays the violin in the case"
  finds: "{A} opens the case"
  missed: [surprise]
  seen: [happy, neutral]
- setting: restaurant
  thing: clock
  opening: "{B} stands beside a covered dish, holding an alarm clock. {A} is a few steps away"
  act: "{B} hides the clock under the cover"
  finds: "{A} lifts the cover"
  missed: [surprise]
  seen: [happy, neutral, angry]
- setting: city park
  thing: necklace
  opening: "{B} stands beside an empty lunch box, holding a diamond necklace. {A} is a few steps away"
  act: "{B} lays the necklace in the lunch box"
  finds: "{A} opens the lunch box"
  missed: [surprise]
  seen: [happy, neutral]
