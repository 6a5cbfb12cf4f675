package weft.conformance.internal;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Fault;
import weft.device.Feature;
import weft.device.Limits;
import weft.device.sim.Personality;

/**
 * A device under test.
 *
 * @param personality the simulator's, or null for a real device
 * @param address where a real device listens
 */
public record TestDevice(DeviceProvider device, @Nullable Personality personality, InetAddress address) {
    private static final Map<String, Optional<String>> OBSTACLES = new ConcurrentHashMap<>();
    private static final Map<String, Set<Feature>> FEATURES = new ConcurrentHashMap<>();
    private static final Map<String, Limits> LIMITS = new ConcurrentHashMap<>();

    /** Sets up two sides. */
    public Testbed open() {
        return personality != null ? Testbed.simulated(personality) : Testbed.real(device, address);
    }

    /** Whether the device can work here. Fails if a device that was asked for by name cannot. */
    public boolean available() {
        Optional<String> obstacle = obstacle();
        if (obstacle.isPresent() && Selection.devicesNamed()) {
            throw new AssertionError(obstacle.get());
        }
        return obstacle.isEmpty();
    }

    /** Skips the calling test, with the reason, if the device is not {@link #available}. */
    public void assumeAvailable() {
        assumeTrue(available(), () -> obstacle().orElseThrow());
    }

    /** Whether the device is {@link #available} and has all of these. */
    public boolean offers(DeviceTrait... traits) {
        return available() && Arrays.stream(traits).allMatch(this::has);
    }

    private boolean has(DeviceTrait trait) {
        return switch (trait) {
            case REAL -> personality == null;
            case SHARED_MEMORY -> device.name().equals("shm");
            case IMMEDIATE_DATA -> limits().immediateData();
            case ATOMICS -> limits().atomics();
            case ANY_MEMORY -> limits().anyMemory();
            case REGISTERED_MEMORY -> !limits().anyMemory();
            case EXCHANGED_ADDRESSES, DATAGRAMS, SHARED_RECEIVES, NOT_READY_RETRIES, ACKNOWLEDGED_SENDS ->
                features().contains(Feature.valueOf(trait.name()));
        };
    }

    /** The features of the device's adapter. */
    public Set<Feature> features() {
        return FEATURES.computeIfAbsent(toString(), _ -> {
            try (Testbed testbed = open()) {
                return testbed.features();
            }
        });
    }

    private Limits limits() {
        return LIMITS.computeIfAbsent(toString(), _ -> {
            try (Testbed testbed = open()) {
                return testbed.limits();
            }
        });
    }

    private Optional<String> obstacle() {
        return OBSTACLES.computeIfAbsent(toString(), name -> {
            try {
                limits();
                return Optional.empty();
            } catch (UncheckedIOException e) {
                if (e.getCause() instanceof DeviceException cause
                        && (cause.fault() == Fault.UNAVAILABLE || cause.fault() == Fault.BAD_ADDRESS)) {
                    return Optional.of("the " + name + " device is unavailable: " + cause.getMessage());
                }
                throw e;
            }
        });
    }

    @Override
    public String toString() {
        return device.name()
                + (personality == null
                        ? (Selection.addresses().size() > 1 ? "/" + address.getHostAddress() : "")
                        : "/" + personality.name().toLowerCase(Locale.ROOT));
    }
}
