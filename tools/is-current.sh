# is_current HOME LIBRARY: whether prepare-home made HOME from this libjvm.so, and from a JDK that is still there and has
# not been updated. Every start of `bromo` asks, so it runs no program. An update may bring an older time, too.
has_time_of() { [ -e "$1" ] && [ -e "$2" ] && ! [ "$1" -nt "$2" ] && ! [ "$1" -ot "$2" ]; }
is_current() { has_time_of "$1/lib/server/libjvm.so" "$2" && has_time_of "$1/release" "$1/lib/modules"; }
