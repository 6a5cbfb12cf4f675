package weft.tool.text;

import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes maps, collections, numbers and text as one line of JSON, in ASCII whatever the locale. */
public final class Json {
    private static final MathContext PRECISION = new MathContext(6);

    private Json() {}

    public static String of(@Nullable Object value) {
        return switch (value) {
            case null -> "null";
            case Map<?, ?> map ->
                map.entrySet().stream()
                        .map(field -> quote(String.valueOf(field.getKey())) + ":" + of(field.getValue()))
                        .collect(joining(",", "{", "}"));
            case Collection<?> items -> items.stream().map(Json::of).collect(joining(",", "[", "]"));
            case Double number ->
                Double.isFinite(number)
                        ? new BigDecimal(number, PRECISION).stripTrailingZeros().toPlainString()
                        : "null";
            case Number _, Boolean _ -> value.toString();
            case Enum<?> constant -> quote(Text.of(constant));
            default -> quote(value.toString());
        };
    }

    /** A map of alternating names and values, which keeps their order. */
    public static Map<String, Object> object(Object... namesAndValues) {
        var object = new LinkedHashMap<String, Object>();
        for (int i = 0; i < namesAndValues.length; i += 2) {
            object.put((String) namesAndValues[i], namesAndValues[i + 1]);
        }
        return object;
    }

    private static String quote(String text) {
        var quoted = new StringBuilder("\"");
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c == '"' || c == '\\') {
                quoted.append('\\').append(c);
            } else if (c < ' ' || c > '~') {
                quoted.append("\\u%04x".formatted((int) c));
            } else {
                quoted.append(c);
            }
        }
        return quoted.append('"').toString();
    }
}
