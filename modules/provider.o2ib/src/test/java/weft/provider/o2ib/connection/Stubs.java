package weft.provider.o2ib.connection;

import java.lang.reflect.Proxy;
import java.util.function.BiFunction;

/** Implements a device's interface by the names of its methods. */
public final class Stubs {
    private Stubs() {}

    public static <T> T of(Class<T> type, BiFunction<String, Object[], Object> calls) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(),
                new Class<?>[] {type},
                (_, method, arguments) -> calls.apply(method.getName(), arguments)));
    }
}
