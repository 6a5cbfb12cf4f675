package weft.tool.text;

import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.Collection;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import weft.fabric.stat.Printable;

/** Turns values and failures into words for a terminal. */
public final class Text {
    /** Starts the line by which a command says that it is ready. Its parent process waits for that line. */
    public static final String LISTENING_ON = "listening on ";

    private Text() {}

    /** Escapes whatever could start a new line or drive the terminal, since a peer may have written it. */
    public static String printable(String text) {
        return Printable.of(text);
    }

    /** The name of a constant on the command line and in JSON. */
    public static String of(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    public static String of(Collection<? extends Enum<?>> constants) {
        return constants.stream().sorted().map(Text::of).collect(Collectors.joining(" "));
    }

    /** Formats numbers the same way in every locale. */
    public static String format(String pattern, Object... values) {
        return String.format(Locale.ROOT, pattern, values);
    }

    /** Why something failed, without the file name that the JDK often gives instead. */
    public static String reason(Throwable failure) {
        return switch (failure) {
            case NoSuchFileException _ -> "no such file or directory";
            case AccessDeniedException _ -> "permission denied";
            case FileSystemException e when e.getReason() != null -> e.getReason();
            default ->
                Objects.requireNonNullElse(
                        failure.getMessage(), failure.getClass().getSimpleName());
        };
    }
}
