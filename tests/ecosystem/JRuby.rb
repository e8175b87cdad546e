require 'json'

Point = Struct.new(:x, :y) do
  def +(other) = Point.new(x + other.x, y + other.y)
end
def walk(steps) = (1..steps).reduce(Point.new(0, 0)) { |at, n| at + Point.new(n % 7, -n % 5) }
puts JSON.generate((1..200).map { walk(1000) }.uniq.map(&:to_h))

class Point
  def +(other) = other
end
p walk(1000), 3**200 % 1_000_003, 'the quick brown fox'.scan(/\w+/).group_by(&:size)
p Enumerator.produce([0, 1]) { |a, b| [b, a + b] }.lazy.map(&:first).select(&:even?).first(8), Process.pid > 0
