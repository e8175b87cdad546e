/** A compact source file: no class declaration, and a main method of an instance, without arguments. */
String greeting = "from an instance";

void main() { IO.println(List.of(greeting, getClass().getName())); }
