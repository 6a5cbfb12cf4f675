package weft.conformance.internal;

import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import weft.device.DeviceProvider;
import weft.device.sim.Personality;
import weft.fabric.spi.FabricProvider;

/** What to test, from the system properties {@code weft.conformance.*}. */
public final class Selection {
    private static final String PREFIX = "weft.conformance.";

    private Selection() {}

    /** The chosen devices, or all that are installed. The simulator counts once for each personality. */
    public static List<TestDevice> devices() {
        List<TestDevice> all = new ArrayList<>();
        for (DeviceProvider device : DeviceProvider.installed()) {
            if (device.name().equals("sim")) {
                Arrays.stream(Personality.values())
                        .forEach(personality ->
                                all.add(new TestDevice(device, personality, InetAddress.getLoopbackAddress())));
            } else {
                addresses().forEach(address -> all.add(new TestDevice(device, null, address)));
            }
        }
        return chosen("device", all, TestDevice::toString);
    }

    /** Those of the chosen devices that work here and have these traits. */
    public static List<TestDevice> devicesWith(DeviceTrait... traits) {
        return devices().stream().filter(device -> device.offers(traits)).toList();
    }

    /** The chosen providers, or all that are installed. */
    public static List<FabricProvider> providers() {
        return chosen("provider", FabricProvider.installed(), FabricProvider::name);
    }

    /** The installed provider of this name. */
    public static FabricProvider provider(String name) {
        return chosen("provider", name, FabricProvider.installed(), FabricProvider::name)
                .getFirst();
    }

    private static <T> List<T> chosen(String what, List<T> installed, Function<T, String> nameOf) {
        return chosen(what, System.getProperty(PREFIX + what, ""), installed, nameOf);
    }

    private static <T> List<T> chosen(String what, String names, List<T> installed, Function<T, String> nameOf) {
        if (names.isBlank()) {
            return installed;
        }
        List<T> chosen = new ArrayList<>();
        for (String name : names.split(",", -1)) {
            List<T> matches = installed.stream()
                    .filter(it -> (nameOf.apply(it) + "/").startsWith(name.strip() + "/"))
                    .toList();
            if (matches.isEmpty()) {
                throw new IllegalArgumentException("there is no " + what + " named " + name + "; choose from "
                        + installed.stream().map(nameOf).toList() + ", or add it to the class path");
            }
            chosen.addAll(matches);
        }
        return chosen;
    }

    /** Whether devices were asked for by name, so that a missing one is a failure and not a reason to skip. */
    public static boolean devicesNamed() {
        return !System.getProperty(PREFIX + "device", "").isBlank();
    }

    /** The addresses of this machine that real devices listen on, one for each adapter to test. */
    static List<InetAddress> addresses() {
        return Arrays.stream(System.getProperty(PREFIX + "address", "127.0.0.1").split(",", -1))
                .map(InetAddress::ofLiteral)
                .toList();
    }

    /** Whether a case for both kinds of endpoint runs only for the provider's own, on which the other kind is built. */
    public static boolean ownKindOnly() {
        return Boolean.getBoolean(PREFIX + "own_kind");
    }

    /** How long to wait for something that must happen. */
    public static Duration patience() {
        return Duration.ofSeconds(Long.getLong(PREFIX + "patience", 15));
    }

    /** The seed of properties and simulations. */
    public static long seed() {
        return Long.getLong(PREFIX + "seed", 1);
    }

    /** Scales a number of examples or rounds by {@code effort}, a percentage. */
    public static int scaled(int usual) {
        return (int) Math.max(1, usual * Long.getLong(PREFIX + "effort", 100) / 100);
    }
}
