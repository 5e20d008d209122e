/* pinfeed devices */
#include "commands.h"
#include "describe.h"
#include "failure.h"

static const char *type_name(pinfeed_device_type type) {
    switch (type) {
    case PINFEED_DEVICE_HOST: return "host";
    case PINFEED_DEVICE_CPU: return "cpu";
    case PINFEED_DEVICE_GPU: return "gpu";
    case PINFEED_DEVICE_ACCELERATOR: return "accelerator";
    }
    return "unknown";
}

static void print_line(const char *label, const char *text) {
    printf("  %-13s", label);
    text_print(stdout, *text ? text : "unknown");
    putchar('\n');
}

static void print_device(const pinfeed_device_info *info, const pinfeed_locality *near) {
    printf("%s  ", info->string);
    text_print(stdout, info->name);
    printf(" (%s)\n", type_name(info->type));
    print_line("vendor", info->vendor);
    print_line("driver", info->driver);
    printf("  memory       %s, %s",
           info->memory_bytes ? size_text(info->memory_bytes).text : "unknown",
           info->unified_memory ? "unified" : "not unified");
    if (info->max_buffer_bytes)
        printf(", largest buffer %s", size_text(info->max_buffer_bytes).text);
    printf("\n  transfer     %s, %s, transforms on the %s\n", transfer_name(info->auto_transfer),
           info->pinned_memory ? "pinned memory" : "no pinned memory",
           info->transforms ? "device" : "host");
    print_line("PCI address", info->pci_address);
    printf("  near CPUs    %s", near->cpus);
    if (near->package >= 0)
        printf(", package %d", near->package);
    if (near->memory_node >= 0)
        printf(", memory node %d", near->memory_node);
    putchar('\n');
    if (near->note[0])
        print_line("", near->note);
}

static void write_device(json *out, const pinfeed_device_info *info, const pinfeed_locality *near) {
    json_begin_object(out, NULL);
    json_string(out, "device", info->string);
    json_string(out, "backend", info->backend);
    json_string(out, "name", info->name);
    json_string(out, "type", type_name(info->type));
    json_string(out, "vendor", info->vendor);
    json_string(out, "driver", info->driver);
    json_uint(out, "memory_bytes", info->memory_bytes);
    json_uint(out, "max_buffer_bytes", info->max_buffer_bytes);
    json_bool(out, "unified_memory", info->unified_memory);
    json_bool(out, "pinned_memory", info->pinned_memory);
    json_bool(out, "transforms", info->transforms);
    json_string(out, "auto_transfer", transfer_name(info->auto_transfer));
    json_string(out, "pci_address", info->pci_address[0] ? info->pci_address : NULL);
    json_begin_object(out, "placement");
    write_locality(out, near);
    json_end_object(out);
    json_end_object(out);
}

static void write_list(const pinfeed_device_list *list, const pinfeed_locality *near,
                       size_t count) {
    json out = {.file = stdout};
    json_begin_object(&out, NULL);
    json_begin_array(&out, "devices");
    for (size_t i = 0; i < count; i++)
        write_device(&out, pinfeed_device_list_get(list, i), &near[i]);
    json_end_array(&out);
    json_begin_array(&out, "problems");
    for (size_t i = 0; pinfeed_device_list_problem(list, i); i++)
        json_string(&out, NULL, pinfeed_device_list_problem(list, i));
    json_end_array(&out);
    json_end_object(&out);
}

static int show(const cli_options *options, const pinfeed_device_list *list, pinfeed_locality *near,
                size_t count) {
    const char *topology = pinfeed_settings_text(options->settings, "topology");
    for (size_t i = 0; i < count; i++) {
        pinfeed_error error;
        near[i].struct_size = sizeof near[i];
        if (pinfeed_device_locate(pinfeed_device_list_get(list, i), topology, &near[i], &error) !=
            PINFEED_OK)
            return fail_run("%s", error.message);
    }
    for (size_t i = 0; pinfeed_device_list_problem(list, i); i++)
        complain("warning: %s", pinfeed_device_list_problem(list, i));
    if (options->json) {
        write_list(list, near, count);
        return 0;
    }
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            putchar('\n');
        print_device(pinfeed_device_list_get(list, i), &near[i]);
    }
    return 0;
}

int devices_command(const cli_options *options) {
    pinfeed_error error;
    pinfeed_device_list *list;
    TRY(checked(pinfeed_device_list_create(&list, &error), &error));
    size_t count = 0;
    while (pinfeed_device_list_get(list, count))
        count++;
    pinfeed_locality *near = calloc(count + 1, sizeof *near);
    int status = near ? show(options, list, near, count) : fail_memory();
    free(near);
    pinfeed_device_list_destroy(list);
    return status;
}
