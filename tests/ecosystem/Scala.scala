enum Tree[+A]:
  case Leaf
  case Node(left: Tree[A], value: A, right: Tree[A])

extension [A](tree: Tree[A])
  def add(item: A)(using order: Ordering[A]): Tree[A] = tree match
    case Tree.Leaf => Tree.Node(Tree.Leaf, item, Tree.Leaf)
    case Tree.Node(l, v, r) => if order.lt(item, v) then Tree.Node(l.add(item), v, r) else Tree.Node(l, v, r.add(item))
  def items: Vector[A] = tree match
    case Tree.Leaf => Vector.empty
    case Tree.Node(l, v, r) => (l.items :+ v) ++ r.items

@main def sort(): Unit =
  lazy val numbers = LazyList.iterate(1L)(n => n * 48271 % 2147483647).take(20000)
  val sorted = numbers.foldLeft[Tree[Long]](Tree.Leaf)(_.add(_)).items
  println(s"${sorted == numbers.sorted} ${sorted.take(3)} ${sorted.groupMapReduce(_ % 3)(_ => 1)(_ + _).toList.sorted}")
