package weft.conformance.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weft.device.Adapter;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Feature;
import weft.device.Host;
import weft.device.Limits;
import weft.device.ProtectionDomain;
import weft.device.Settings;
import weft.device.SharedReceiveQueue;
import weft.device.WorkQueue;
import weft.device.sim.Hazard;
import weft.device.sim.Machine;
import weft.device.sim.Personality;
import weft.device.sim.Simulation;
import weft.fabric.Address;

/**
 * Where one test runs: two simulated machines, or this one twice.
 *
 * @param simulation null on a real device
 */
public record Testbed(Place client, Place server, @Nullable Simulation simulation) implements AutoCloseable {
    /** One side's device and address. */
    public record Place(
            DeviceProvider device,
            InetAddress address,
            @Nullable Machine machine) {
        /** On a simulated machine. */
        public static Place on(Machine machine) {
            return new Place(machine.device(), machine.address(), machine);
        }

        /** The address for listening here on a free port. */
        public Address anyPort(String provider) {
            return Address.of(provider, device.name(), new InetSocketAddress(address, 0));
        }
    }

    static Testbed real(DeviceProvider device, InetAddress address) {
        Place here = new Place(device, address, null);
        return new Testbed(here, here, null);
    }

    static Testbed simulated(Personality personality) {
        Simulation simulation = Simulation.withSeed(Selection.seed());
        if (Boolean.getBoolean("weft.conformance.trace")) {
            simulation.trace(System.out::println);
        }
        simulation.inject(
                Hazard.DELAYS,
                Hazard.SLOW_THREADS,
                Hazard.REORDERED_COMPLETIONS,
                Hazard.SPURIOUS_WAKE_UPS,
                Hazard.RECEIVER_NOT_READY,
                Hazard.DECLINED_INLINES,
                Hazard.STALLED_SOCKETS);
        return new Testbed(
                Place.on(simulation.addMachine("10.0.0.2", personality)),
                Place.on(simulation.addMachine("10.0.0.1", personality)),
                simulation);
    }

    /** How long to wait for something that must happen. */
    public long patienceNanos() {
        return (simulation == null ? Selection.patience() : Duration.ofMinutes(2)).toNanos();
    }

    /** How long to watch for something that must not happen. */
    public Duration moment() {
        return Duration.ofMillis(simulation == null ? 20 : 200);
    }

    /** The test's clock. */
    public long nanoTime() {
        return simulation == null ? System.nanoTime() : simulation.nanoTime();
    }

    /** Lets time pass, and may return early. */
    public void sleep(long nanos) {
        if (simulation == null) {
            LockSupport.parkNanos(nanos);
        } else {
            simulation.runFor(Duration.ofNanos(nanos));
        }
    }

    /** Sleeps, without any call on a fabric, until the condition holds or patience runs out. */
    public boolean sleepUntil(BooleanSupplier condition) {
        for (long start = nanoTime(), waited = 0; !condition.getAsBoolean(); waited = nanoTime() - start) {
            if (waited > patienceNanos()) {
                return false;
            }
            sleep(Math.clamp(waited / 4, 10_000, 5_000_000));
        }
        return true;
    }

    public Limits limits() {
        return ask(Adapter::limits);
    }

    Set<Feature> features() {
        return ask(adapter ->
                Arrays.stream(Feature.values()).filter(adapter::offers).collect(Collectors.toSet()));
    }

    private <T> T ask(Function<Adapter, T> question) {
        Settings settings = Settings.of(Map.of());
        try (Host host = client.device().openHost(settings);
                Device device = client.device().open(host, settings)) {
            return question.apply(device.adapter(client.address()));
        } catch (DeviceException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** See {@link SharedReceiveQueue#allowsOwnReceives}. */
    public boolean allowsOwnReceives() throws DeviceException {
        Settings settings = Settings.of(Map.of());
        Lock lock = new ReentrantLock();
        try (Host host = server.device().openHost(settings);
                Device device = server.device().open(host, settings);
                ProtectionDomain domain = device.adapter(server.address()).createDomain()) {
            lock.lock();
            try (WorkQueue queue = device.adapter(server.address()).createWorkQueue(lock, () -> {});
                    SharedReceiveQueue shared = domain.createSharedReceiveQueue(queue, 1)) {
                return shared.allowsOwnReceives();
            } finally {
                lock.unlock();
            }
        }
    }

    /** Fails if a simulation has anything left open. */
    @Override
    public void close() {
        if (simulation != null) {
            try (simulation) {
                simulation.runUntil(() -> simulation.leaks().isEmpty(), Duration.ofSeconds(1));
                assertThat(simulation.leaks())
                        .as("still open after everything was closed")
                        .isEmpty();
            }
        }
    }

    /** Closes everything, last first, even if some of it throws. */
    public static void closeAll(List<AutoCloseable> owned) {
        if (!owned.isEmpty()) {
            try (AutoCloseable _ = owned.removeFirst()) {
                closeAll(owned);
            } catch (Exception e) {
                throw new AssertionError("closing failed", e);
            }
        }
    }
}
