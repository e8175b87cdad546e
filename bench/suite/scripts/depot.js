// A depot prices, groups and labels parcels: objects, closures, arrays, maps and strings.
function Parcel(id, town, grams) { this.id = id; this.town = town; this.grams = grams; }
Parcel.prototype.label = function () { return this.town + "-" + this.id; };
function Flat(cents) { this.cents = cents; }
Flat.prototype.price = function (parcel) { return this.cents; };
function ByWeight(rate) { this.rate = rate; }
ByWeight.prototype.price = function (parcel) { return parcel.grams * this.rate; };
function Capped(tariff, most) { this.tariff = tariff; this.most = most; }
Capped.prototype.price = function (parcel) { return Math.min(this.tariff.price(parcel), this.most); };

var TOWNS = ["Ayr", "Bath", "Cork", "Derry", "Ely", "Fife", "Goole"];

function routes(stops) { return stops < 2 ? 1 : routes(stops - 1) + routes(stops - 2); }

function work() {
    var tariffs = [new Flat(300), new ByWeight(2), new Capped(new ByWeight(3), 2000)];
    var seed = 7, parcels = [], takings = {};
    for (var i = 0; i < 2000; i++) {
        seed = (seed * 1103 + 12345) % 65521;
        parcels.push(new Parcel(i, TOWNS[seed % TOWNS.length], seed % 1500));
    }
    parcels.forEach(function (parcel) {
        takings[parcel.town] = (takings[parcel.town] || 0) + tariffs[parcel.id % 3].price(parcel);
    });
    var labels = parcels.filter(function (parcel) { return parcel.grams > 1000; })
        .sort(function (a, b) { return a.grams - b.grams || a.id - b.id; })
        .map(function (parcel) { return parcel.label().toUpperCase(); });
    var total = TOWNS.reduce(function (sum, town) { return sum + takings[town]; }, 0);
    return total + labels.join(",").length + routes(18);
}
