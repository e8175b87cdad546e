// A depot prices, groups and labels parcels: objects, closures, lists, maps and strings, all dynamically typed.
class Parcel {
    def id, town, grams
    Parcel(id, town, grams) { this.id = id; this.town = town; this.grams = grams }
    def label() { "$town-$id" }
}

class Flat {
    def cents
    def price(parcel) { cents }
}

class ByWeight {
    def rate
    def price(parcel) { parcel.grams * rate }
}

class Capped {
    def tariff, most
    def price(parcel) { Math.min(tariff.price(parcel), most) }
}

class Depot {
    static final TOWNS = ["Ayr", "Bath", "Cork", "Derry", "Ely", "Fife", "Goole"]

    def routes(stops) { stops < 2 ? 1 : routes(stops - 1) + routes(stops - 2) }

    def day() {
        def tariffs = [new Flat(cents: 300), new ByWeight(rate: 2), new Capped(tariff: new ByWeight(rate: 3), most: 2000)]
        def seed = 7
        def parcels = (0..<2000).collect { i ->
            seed = (seed * 1103 + 12345) % 65521
            new Parcel(i, TOWNS[seed % TOWNS.size()], seed % 1500)
        }
        def takings = [:]
        parcels.each { takings[it.town] = (takings[it.town] ?: 0) + tariffs[it.id % 3].price(it) }
        def labels = parcels.findAll { it.grams > 1000 }
            .sort { a, b -> a.grams <=> b.grams ?: a.id <=> b.id }
            .collect { it.label().toUpperCase() }
        TOWNS.sum { takings[it] } + labels.join(",").size() + routes(18)
    }
}

def work() { new Depot().day() }
