package weft.conformance.internal;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import weft.device.DeviceProvider;
import weft.device.sim.Machine;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;

/** A peer that connects twice, says hello and waits to be killed: a process, or a simulated machine. */
public record Victim(Runnable killer) implements AutoCloseable {
    public static final int GREETING = 100;

    // Only the test may run out of patience: on a slow machine a cold JVM takes long to connect.
    private static final Duration PATIENCE = Duration.ofHours(1);

    public void kill() {
        killer.run();
    }

    @Override
    public void close() {
        kill();
    }

    public static Victim start(ProviderUnderTest fixture, Testbed.Place place, Address messages, Address bytes)
            throws IOException {
        Machine machine = place.machine();
        if (machine != null) {
            greet(fixture.open(place, Map.of(), new ArrayList<>()), messages, bytes);
            return new Victim(machine::kill);
        }
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path")
                        + File.pathSeparator
                        + System.getProperty("jdk.module.path", "")));
        System.getProperties().stringPropertyNames().stream()
                .filter(name -> name.startsWith("weft."))
                .forEach(name -> command.add("-D" + name + "=" + System.getProperty(name)));
        Collections.addAll(command, fixture.victimMain().getName(), messages.toString(), bytes.toString());
        Process process = new ProcessBuilder(command)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        return new Victim(() -> process.destroyForcibly().onExit().join());
    }

    private static void greet(Fabric fabric, Address messages, Address bytes) throws FabricException {
        CompletionQueue queue = fabric.createQueue(2);
        MemorySegment greeting = Bytes.of(GREETING, 0);
        for (EndpointKind kind : List.of(EndpointKind.MESSAGE, EndpointKind.STREAM)) {
            Address remote = kind == EndpointKind.MESSAGE ? messages : bytes;
            EndpointOptions options = EndpointOptions.of(kind).withTimeout(PATIENCE);
            fabric.connections().connect(remote, queue, options).send(greeting, 0, GREETING, 0);
        }
    }

    /** The body of the victim's process, which also ends when its input does, so that it cannot outlive the test. */
    public static void runProcess(ProviderUnderTest fixture, Address messages, Address bytes) throws IOException {
        DeviceProvider device = DeviceProvider.installed().stream()
                .filter(it -> it.name().equals(messages.device()))
                .findFirst()
                .orElseThrow();
        Testbed.Place here = new Testbed.Place(device, InetAddress.getByName(messages.host()), null);
        greet(fixture.open(here, Map.of(), new ArrayList<>()), messages, bytes);
        System.in.transferTo(OutputStream.nullOutputStream());
        Runtime.getRuntime().halt(1);
    }
}
