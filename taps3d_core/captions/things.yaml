# The nouns of captions. A language model wrote this list. Each noun must read well after "a", so "pair of scissors".

kinds: # a noun, and the nouns that are kinds of it
  furniture: chair, sofa, bench, table, bed, cabinet, shelf, ottoman, coat rack, clothes rack, shoe rack, wine rack, magazine rack,
    umbrella stand, room divider, lectern, easel, hammock, playpen, serving cart, kitchen island, counter, plant stand
  chair: armchair, dining chair, office chair, stool, rocking chair, folding chair, deck chair, lounge chair, high chair, throne, bean bag
  armchair: recliner
  stool: bar stool
  sofa: corner sofa, sofa bed, chaise longue
  bench: park bench, pew
  table: dining table, coffee table, side table, console table, pedestal table, desk, dressing table, picnic table, pool table,
    ping pong table, foosball table, workbench
  bed: double bed, single bed, bunk bed, loft bed, four-poster bed, crib, hospital bed, mattress
  cabinet: wardrobe, chest of drawers, sideboard, cupboard, kitchen cabinet, wall cabinet, bathroom cabinet, display cabinet,
    filing cabinet, bedside table, tv stand, locker, safe
  shelf: bookcase, wall shelf, shelving unit
  lamp: table lamp, desk lamp, floor lamp, ceiling light, pendant lamp, wall light, chandelier, spotlight, street lamp, lantern,
    light bulb, fluorescent light, flashlight, torch, candle, candlestick, oil lamp
  decoration: vase, picture frame, painting, poster, mirror, clock, statue, rug, curtain, window blind, cushion, blanket, towel,
    doormat, aquarium, birdcage, globe, trophy, wreath, flag, balloon, gift box, ashtray, hourglass, snowman, christmas tree, jack-o'-lantern, potted plant
  clock: wall clock, alarm clock, grandfather clock
  statue: bust, figurine, garden gnome, totem pole, mannequin
  fixture: toilet, urinal, bidet, sink, bathtub, shower, shower head, hot tub, faucet, towel rack, toilet roll, toilet roll holder,
    toilet brush, soap dispenser, radiator, fireplace, wood stove, light switch, power socket, thermostat, smoke detector, air vent,
    fuse box, fire extinguisher, door handle, coat hook, coat hanger, pipe, valve
  sink: kitchen sink, washbasin
  appliance: refrigerator, freezer, oven, stove, cooktop, range hood, microwave, dishwasher, washing machine, clothes dryer, toaster,
    kettle, coffee maker, blender, food mixer, rice cooker, weighing scale, vacuum cleaner, clothes iron, sewing machine, fan,
    air conditioner, heater, water heater, water cooler, hair dryer, barbecue grill, vending machine, cash register
  fan: ceiling fan
  device: television, computer, monitor, keyboard, computer mouse, printer, scanner, photocopier, projector, router, server rack,
    telephone, tablet computer, camera, loudspeaker, radio, stereo, amplifier, dvd player, record player, microphone,
    pair of headphones, remote control, game console, game controller, arcade machine, calculator, typewriter, battery,
    circuit board, antenna, satellite dish, solar panel, telescope, microscope, pair of binoculars, compass
  computer: laptop, desktop computer
  telephone: smartphone
  camera: security camera, video camera, webcam
  container: box, bottle, jar, can, barrel, bucket, basket, bag, trash can, flower pot, watering can, carton, tube, cage, coffin,
    gas cylinder, jerrycan, shipping container, water tank, pallet, cauldron, urn, test tube
  box: cardboard box, crate, treasure chest, toolbox, lunch box, cereal box, pizza box, takeout box, tissue box
  bottle: wine bottle, beer bottle, water bottle, soda bottle, sauce bottle, spray bottle, baby bottle, perfume bottle, flask
  can: soda can, tin can, spray can, paint can
  carton: milk carton, egg carton
  basket: laundry basket
  bag: backpack, handbag, suitcase, briefcase, paper bag, sack, wallet
  trash can: dumpster
  kitchenware: cup, drinking glass, plate, bowl, pot, pan, lid, teapot, jug, tray, cutting board, utensil, colander, grater,
    salt shaker, pepper mill, mortar and pestle, knife block, dish rack, steamer basket, bottle, jar
  cup: mug, teacup, paper cup, egg cup, goblet
  drinking glass: wine glass, cocktail glass, beer glass
  plate: saucer
  pot: cooking pot, pressure cooker
  pan: frying pan, saucepan, wok, baking tray
  utensil: knife, fork, spoon, ladle, spatula, whisk, rolling pin, pair of chopsticks, pair of tongs, corkscrew, can opener, peeler, pizza cutter
  knife: kitchen knife, cleaver, pocket knife
  food: fruit, vegetable, pastry, dessert, meal, drink, loaf of bread, piece of meat, piece of cheese, egg, nut, fish, mushroom
  fruit: apple, pear, banana, orange, lemon, lime, peach, plum, cherry, strawberry, raspberry, blueberry, bunch of grapes, melon,
    watermelon, pineapple, coconut, mango, kiwi, avocado, pomegranate, fig
  vegetable: tomato, potato, carrot, onion, garlic bulb, leek, cabbage, lettuce, broccoli, cauliflower, cucumber, zucchini, eggplant,
    bell pepper, chili pepper, pumpkin, corn cob, radish, beet, turnip, celery stalk, asparagus spear, artichoke, pea pod
  nut: acorn, walnut, peanut
  loaf of bread: baguette, bread roll, slice of bread, bagel
  pastry: croissant, donut, muffin, pie, cookie, waffle, pancake, pretzel, gingerbread man
  dessert: cake, cupcake, ice cream, popsicle, pudding, chocolate bar, lollipop, candy, candy cane, macaron
  cake: birthday cake, slice of cake
  ice cream: ice cream cone, sundae
  meal: burger, hot dog, sandwich, pizza, taco, burrito, portion of fries, piece of sushi, dumpling, salad, bowl of soup,
    bowl of noodles, bowl of rice, bowl of cereal, kebab
  piece of meat: steak, sausage, ham, roast chicken, drumstick, strip of bacon, rack of ribs
  egg: fried egg, boiled egg
  drink: cocktail, milkshake, cup of coffee, soda can, wine bottle
  plant: tree, bush, flower, cactus, fern, tuft of grass, reed, bamboo stalk, corn plant, wheat plant, vine, seedling, water lily,
    succulent, potted plant, seaweed, leaf
  tree: conifer, palm tree, oak, birch, willow, maple, poplar, cherry blossom tree, fruit tree, acacia, bonsai, dead tree
  conifer: pine tree, fir, cypress
  bush: hedge, topiary
  flower: rose, tulip, daisy, sunflower, lily, orchid, poppy, daffodil, dandelion, lotus, bouquet
  mushroom: toadstool
  landform: rock, crystal, gem, mountain, hill, cliff, volcano, island, cave, iceberg, pond, waterfall, cloud, planet, stump, log, branch, pine cone,
    seashell, coral, nest, bone, skull, feather, haystack, campfire
  rock: boulder, pebble
  animal: dog, cat, horse, donkey, cow, pig, sheep, goat, deer, bear, panda, wolf, fox, lion, tiger, leopard, elephant, giraffe, zebra,
    camel, rhinoceros, hippopotamus, monkey, gorilla, kangaroo, rabbit, mouse, squirrel, hedgehog, bird, fish, insect, whale, dolphin,
    seal, octopus, crab, lobster, shrimp, mussel, starfish, jellyfish, snail, frog, turtle, snake, lizard, crocodile, dinosaur, dragon, spider, scorpion
  bird: chicken, duck, goose, swan, owl, eagle, parrot, penguin, flamingo, pigeon, crow, seagull
  fish: shark, goldfish
  insect: butterfly, bee, ant, beetle, ladybug, dragonfly
  character: person, robot, monster, alien, skeleton, zombie, ghost, animal
  person: man, woman, boy, girl, baby, soldier, knight, astronaut, wizard, pirate
  vehicle: car, truck, bus, motorbike, bicycle, train, aircraft, boat, spaceship, tractor, forklift, excavator, bulldozer, crane, tank,
    trailer, camper, golf cart, go-kart, quad bike, snowmobile, cart, carriage, sled, wheelchair, stroller, shopping cart, kick scooter
  car: sedan, hatchback, station wagon, sports car, convertible, suv, pickup truck, van
  sedan: limousine, taxi
  sports car: race car
  suv: jeep
  truck: pickup truck, box truck, semi truck, dump truck, tanker truck, fire truck, garbage truck, tow truck, ambulance
  bus: school bus, double-decker bus
  motorbike: sport bike, cruiser motorcycle, dirt bike, scooter
  bicycle: mountain bike, road bike, tricycle
  train: locomotive, railway carriage, freight wagon, tram
  aircraft: airplane, helicopter, drone, hot air balloon, airship
  airplane: airliner, fighter jet, biplane, propeller plane, glider
  boat: sailboat, rowboat, canoe, speedboat, yacht, fishing boat, raft, submarine, ship
  ship: cargo ship, cruise ship, warship, sailing ship
  spaceship: rocket, flying saucer, space shuttle, satellite
  building: house, apartment building, skyscraper, shop, factory, warehouse, barn, shed, garage, greenhouse, church, temple, mosque,
    castle, tower, windmill, pyramid, stadium, gazebo, kiosk, ruin, tent
  house: cottage, log cabin, hut, mansion, igloo, dog house, birdhouse
  tower: lighthouse, watchtower, water tower, clock tower
  tent: teepee, dome tent
  structure: door, window, staircase, wall, fence, gate, railing, column, arch, beam, roof, chimney, balcony, awning, pergola, ramp,
    ladder, elevator, bridge, pier, road, railway track, floor tile, brick, scaffold, fountain, well, swimming pool, gravestone, obelisk
  door: double door, sliding door, glass door, garage door
  window: arched window, bay window, skylight, window shutter
  staircase: spiral staircase, escalator
  street furniture: sign, traffic light, traffic cone, bollard, barrier, fire hydrant, mailbox, billboard, bus shelter, phone booth,
    parking meter, gas pump, utility pole, wind turbine, manhole cover, bike rack, parasol, street lamp, park bench
  sign: road sign, signpost, exit sign
  tool: hammer, mallet, screwdriver, wrench, pair of pliers, saw, chainsaw, power drill, axe, pickaxe, shovel, rake, pitchfork, hoe, scythe,
    chisel, clamp, anvil, crowbar, tape measure, paintbrush, paint roller, pair of scissors, broom, mop, dustpan, brush, sponge,
    wheelbarrow, lawn mower, garden hose, stepladder, ironing board, drying rack, tripod, fishing rod, magnifying glass, syringe,
    toothbrush, comb, razor, bar of soap, umbrella, lighter
  hardware: key, padlock, chain, rope, screw, nail, gear, spring, hook, hinge, wheel, tire, engine, propeller, anchor, bell, magnet, coin
  weapon: sword, dagger, spear, axe, mace, club, war hammer, longbow, crossbow, arrow, shield, gun, cannon, catapult, grenade, bomb, missile, staff
  sword: katana, rapier, scimitar
  gun: pistol, revolver, rifle, shotgun, machine gun, ray gun
  stationery: book, stack of books, notebook, binder, newspaper, envelope, sheet of paper, scroll, map, pen, pencil, marker, pencil holder,
    eraser, ruler, stapler, roll of tape, clipboard, calendar, whiteboard, blackboard, notice board
  instrument: piano, guitar, violin, cello, harp, banjo, drum, drum kit, trumpet, trombone, tuba, saxophone, flute, accordion, xylophone,
    synthesizer, music stand
  piano: grand piano, upright piano
  guitar: electric guitar, acoustic guitar
  toy: teddy bear, doll, toy block, rocking horse, rubber duck, dollhouse, puzzle cube, kite, spinning top, die,
    chess piece, chessboard, playing card, piggy bank, ball, swing, slide, seesaw, sandbox, trampoline, airplane
  sports gear: ball, tennis racket, baseball bat, golf club, hockey stick, bowling pin, skateboard, surfboard, snowboard, pair of skis, dumbbell,
    barbell, weight bench, treadmill, exercise bike, punching bag, basketball hoop, soccer goal, dartboard
  ball: soccer ball, basketball, football, baseball, tennis ball, golf ball, bowling ball, beach ball
  clothing: shirt, jacket, coat, dress, skirt, pair of trousers, sock, glove, scarf, necktie, belt, shoe, hat, helmet, mask, suit of armor,
    pair of glasses, wristwatch, ring, necklace, bracelet, crown
  shoe: sneaker, boot, sandal, slipper, high heel
  hat: cap, top hat, cowboy hat

# These head a category, and are too broad to be an object's noun outside it.
broad: furniture, decoration, fixture, appliance, device, container, kitchenware, food, meal, landform, character, vehicle, structure,
  street furniture, hardware, stationery, instrument, sports gear, clothing

# These come in many materials, so a material says something. A van, a banana or a stump never gets one.
crafted: furniture, lamp, vase, statue, box, barrel, bucket, basket, bag, kitchenware, door, staircase, fence, gate, railing, column,
  bridge, house, shoe, shield

# Where one of these touches the ground in several places, those are legs, and not wheels or stems.
legged: furniture, lamp, animal, robot, monster, tripod, cauldron, barbecue grill, telescope, grand piano

synonyms: # other names, as in files and folders
  airplane: aeroplane, plane
  bathtub: bath, tub
  bedside table: nightstand, night table
  bicycle: bike
  bookcase: bookshelf
  burger: hamburger, cheeseburger
  bush: shrub
  character: creature
  chest of drawers: dresser, commode
  cushion: pillow
  device: electronics, gadget
  die: dice
  donut: doughnut
  drinking glass: glass
  eggplant: aubergine
  faucet: tap
  flower: blossom, bloom
  jug: pitcher
  kebab: skewer
  lamp: light, lighting
  loudspeaker: speaker
  motorbike: motorcycle
  ottoman: footstool, pouf
  painting: picture
  palm tree: palm
  person: people, human
  pine tree: pine
  plant: vegetation, foliage, weed
  refrigerator: fridge
  rock: stone, crag
  rug: carpet
  shelf: shelves
  sofa: couch, settee
  spaceship: spacecraft, starship
  staircase: stairs, stairway
  statue: sculpture
  stove: cooker
  telephone: phone
  television: tv
  trash can: bin, dustbin, garbage can
  treasure chest: chest
  wardrobe: closet
  wristwatch: watch

parts: # that some things of a kind have and others lack
  airplane: propellers, jet engines, floats
  bag: a strap, wheels
  bed: a headboard, pillows, drawers
  bench: a backrest, arms
  bicycle: a basket, a rack
  boat: sails, a cabin, oars
  bottle: a label, a handle
  box: a lid, handles
  building: a chimney, a porch, a tower, a flat roof
  cabinet: drawers, doors, shelves, legs
  car: a spoiler, a roof rack, a spare wheel
  chair: arms, a backrest, a headrest, wheels
  cup: a handle, a saucer
  door: a window
  lamp: a shade
  motorbike: a windscreen, panniers, a fairing, a top box
  plant: flowers, a pot
  pot: a lid, handles
  sofa: arms, cushions
  staircase: a handrail
  table: drawers, wheels
  truck: a trailer, a crane
