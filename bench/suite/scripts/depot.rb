# A depot prices, groups and labels parcels: objects, blocks, arrays, hashes and strings.
class Parcel
  attr_reader :id, :town, :grams

  def initialize(id, town, grams) = (@id, @town, @grams = id, town, grams)
  def label = "#{@town}-#{@id}"
end

class Flat
  def initialize(cents) = @cents = cents
  def price(_parcel) = @cents
end

class ByWeight
  def initialize(rate) = @rate = rate
  def price(parcel) = parcel.grams * @rate
end

class Capped
  def initialize(tariff, most) = (@tariff, @most = tariff, most)
  def price(parcel) = [@tariff.price(parcel), @most].min
end

TOWNS = %w[Ayr Bath Cork Derry Ely Fife Goole].freeze

def routes(stops) = stops < 2 ? 1 : routes(stops - 1) + routes(stops - 2)

def work
  tariffs = [Flat.new(300), ByWeight.new(2), Capped.new(ByWeight.new(3), 2000)]
  seed = 7
  parcels = Array.new(2000) do |i|
    seed = (seed * 1103 + 12345) % 65521
    Parcel.new(i, TOWNS[seed % TOWNS.size], seed % 1500)
  end
  takings = Hash.new(0)
  parcels.each { |parcel| takings[parcel.town] += tariffs[parcel.id % 3].price(parcel) }
  labels = parcels.select { |parcel| parcel.grams > 1000 }
                  .sort { |a, b| (a.grams - b.grams).nonzero? || a.id - b.id }
                  .map { |parcel| parcel.label.upcase }
  TOWNS.sum { |town| takings[town] } + labels.join(",").size + routes(18)
end
