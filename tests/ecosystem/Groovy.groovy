@groovy.transform.Canonical
class Item {
    String name
    BigDecimal price
    def cost(count) { price * count }
    def methodMissing(String method, arguments) { "$method of $name" }
}

def items = (1..2000).collect { new Item("item${it % 37}", it / 8) }
def total = { (1..50).sum { count -> items.sum { it.cost(count) } } }
println total()
Item.metaClass.cost = { count -> count }
items = items.collect { new Item(it.name, it.price) }
println total()
println items.groupBy { it.name }.collectEntries { name, same -> [name, same*.price.max()] }.sort().take(3)
println items[0].colour()
