package weft.dropin.programs;

import java.io.IOException;
import java.nio.channels.spi.SelectorProvider;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Tells whose sockets it has, and starts itself again in the way that its first argument names, with the rest. */
public final class Generations {
    private Generations() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        boolean onWeft = SelectorProvider.provider().getClass().getName().startsWith("weft.");
        System.out.println(
                (onWeft ? "weft " : "jdk ") + System.getenv("WEFT_SOCKETS_EXCLUDE") + " " + System.getenv("MARK"));
        if (args.length == 0) {
            return;
        }
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Generations.class.getName()));
        command.addAll(List.of(args).subList(1, args.length));
        var builder = new ProcessBuilder(command).inheritIO();
        switch (args[0]) {
            case "plain" -> {}
            case "cleared" -> builder.environment().clear();
            case "set" -> {
                builder.environment().put("WEFT_SOCKETS_EXCLUDE", "*:2");
                builder.environment().put("MARK", "set");
            }
            case "script" -> command.addAll(0, List.of("/bin/sh", "-c", "exec \"$@\"", "start.sh"));
            default -> throw new IllegalArgumentException(args[0]);
        }
        System.exit(builder.start().waitFor());
    }
}
