package weft.device.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Host;
import weft.device.MemoryRegion;
import weft.device.sim.world.SimHazard;

class SimulationTest {
    private static final Duration SECOND = Duration.ofSeconds(1);

    private final Simulation simulation = Simulation.withSeed(1);
    private Side a;
    private Side b;

    private void connect(Personality personality) throws IOException {
        a = new Side(simulation.addMachine("10.0.0.1", personality));
        b = new Side(simulation.addMachine("fd00::2", personality));
        a.connect(b);
    }

    @Test
    void aSeedFixesTheTrace() throws IOException {
        assertThat(trace(7)).hasSizeGreaterThan(30).isEqualTo(trace(7)).isNotEqualTo(trace(8));
    }

    @Test
    void everyHazardHasItsInternalCopy() {
        assertThat(Arrays.toString(SimHazard.values())).isEqualTo(Arrays.toString(Hazard.values()));
    }

    private static List<String> trace(long seed) throws IOException {
        List<String> lines = new ArrayList<>();
        try (Simulation simulation = Simulation.withSeed(seed)) {
            simulation.trace(lines::add);
            simulation.inject(
                    Arrays.stream(Hazard.values()).filter(Hazard::harmless).toArray(Hazard[]::new));
            Side a = new Side(simulation.addMachine("10.0.0.1"));
            a.connect(new Side(simulation.addMachine("10.0.0.2")));
            for (int i = 0; i < 16; i++) {
                a.send(i);
            }
            simulation.runFor(SECOND);
            assertThat(a.told).hasSize(16).allMatch(line -> line.startsWith("sent"));
        }
        return lines;
    }

    @Test
    void onHardwareASendToADestroyedPairFailsOnlyAfterTheRetries() throws IOException {
        connect(Personality.INFINIBAND);
        a.send(1);
        a.send(2);
        b.pair.close();
        simulation.runFor(Duration.ofSeconds(7));
        assertThat(a.told).isEmpty();
        simulation.runFor(Duration.ofSeconds(2));
        assertThat(a.told).containsExactly("PEER_GONE 1", "FLUSHED 2");
    }

    @Test
    void softwareSeesAKilledPeerAtOnce() throws IOException {
        connect(Personality.SOFTWARE);
        b.machine.kill();
        simulation.runFor(Duration.ofMillis(1));
        assertThat(a.told).containsExactly("broken PEER_GONE");
    }

    @ParameterizedTest
    @EnumSource
    void aCrashIsSeenOnlyBySending(Personality personality) throws IOException {
        connect(personality);
        b.machine.crash();
        simulation.runFor(Duration.ofHours(1));
        assertThat(a.told).isEmpty();
        a.send(1);
        simulation.runFor(Duration.ofSeconds(9));
        assertThat(a.told).containsExactly("PEER_GONE 1");
    }

    @ParameterizedTest
    @EnumSource
    void aShortPartitionOnlyDelays(Personality personality) throws IOException {
        connect(personality);
        simulation.partition(a.machine, b.machine);
        a.send(1);
        simulation.runFor(SECOND);
        assertThat(b.told).isEmpty();
        simulation.heal(b.machine, a.machine);
        simulation.runFor(SECOND);
        assertThat(a.told).containsExactly("sent 1");
        assertThat(b.told).containsExactly("received");
    }

    @Test
    void registrationsAreRefusedUntilCalm() throws IOException {
        connect(Personality.IWARP);
        simulation.inject(Hazard.REFUSED_REGISTRATIONS);
        assertThatThrownBy(this::allocateOften).isInstanceOf(DeviceException.class);
        simulation.calm();
        allocateOften();
    }

    private void allocateOften() throws IOException {
        for (int i = 0; i < 200; i++) {
            a.domain.allocate(8, Set.of()).close();
        }
    }

    @Test
    void leaksAreListedAndFreed() throws IOException {
        connect(Personality.SOFTWARE);
        MemoryRegion region = a.domain.allocate(100, Set.of());
        b.machine.kill();
        assertThat(simulation.leaks()).contains("10.0.0.1 region of 100 bytes").allMatch(it -> it.startsWith("10.0"));
        simulation.close();
        assertThat(region.segment().scope().isAlive()).isFalse();
    }

    @Test
    void aFailureInTheBackgroundCannotBeSwallowed() throws IOException {
        connect(Personality.SOFTWARE);
        a.host.execute(() -> {
            throw new AssertionError("credits");
        });
        assertThatThrownBy(() -> a.host.park(1_000_000)).hasMessage("credits");
        assertThatThrownBy(simulation::step).hasMessage("credits");
        assertThatThrownBy(simulation::leaks).hasMessage("credits");
    }

    @Test
    void closingInTheWrongOrderIsABreach() throws IOException {
        connect(Personality.SOFTWARE);
        assertThatThrownBy(a.domain::close).hasMessageContaining("was closed before");
    }

    @Test
    void anEndlessWaitIsReported() throws IOException {
        connect(Personality.SOFTWARE);
        assertThatThrownBy(() -> a.host.park(Long.MAX_VALUE)).hasMessageContaining("deadlock");
    }

    @Test
    void theInstalledDeviceNeedsItsOwnHost() throws IOException {
        DeviceProvider installed = DeviceProvider.installed().getLast();
        assertThat(installed.rank()).isNegative();
        try (Host own = installed.openHost(Side.DEFAULTS);
                Device device = installed.open(own, Side.DEFAULTS);
                Host real = Host.system()) {
            assertThat(device.name()).isEqualTo("sim");
            assertThatThrownBy(() -> installed.open(real, Side.DEFAULTS)).isInstanceOf(DeviceException.class);
        }
    }
}
