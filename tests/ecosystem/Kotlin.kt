sealed interface Shape
data class Circle(val radius: Double) : Shape
data class Box(val width: Int, val height: Int) : Shape

fun Shape.area() = when (this) {
    is Circle -> Math.PI * radius * radius
    is Box -> (width * height).toDouble()
}

inline fun <reified T> Iterable<*>.tally() = count { it is T }

fun shapes() = sequence { for (n in 1..50_000) yield(if (n % 3 == 0) Circle(n / 2.0) else Box(n % 100, 7)) }

fun main() {
    val all = shapes().toList()
    println("${all.tally<Circle>()} circles, ${all.sumOf { it.area() }} in all, ${all.maxBy { it.area() }}")
    println(all.filterIsInstance<Box>().groupingBy { it.width % 4 }.eachCount().toSortedMap())
}
