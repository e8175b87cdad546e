record Box(double width, double height) { double area() { return width * height; } }
long fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
System.out.println("area " + new Box(6, 7).area());
System.out.println(IntStream.rangeClosed(25, 30).mapToObj(n -> fibonacci(n)).toList());
long fibonacci(int n) { return -n; }
System.out.println("redefined " + fibonacci(30));
try { int[] none = {}; none[0] = 1; } catch (RuntimeException e) { System.out.println(e); }
/exit
