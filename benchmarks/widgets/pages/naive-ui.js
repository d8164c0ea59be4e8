import naive from "naive-ui";
import { createApp, reactive, ref } from "vue";
import * as shared from "./shared.js";

createApp({
  setup() {
    const it = reactive({ multiple: [...shared.FIRST_EXTRAS], number: null });
    const towns = ref([]);
    const search = async (words) => (towns.value = await shared.findTowns(words));
    const day = (time) => shared.isoDay(time && new Date(time));
    const submit = () => shared.send({ ...it, date: day(it.date), calendar: day(it.calendar) });
    return { ...shared, it, towns, search, submit };
  },
  template: `<n-form :model="it">
    <n-form-item label="Full name" required><n-input v-model:value="it.text" /></n-form-item>
    <n-form-item label="Plants"><n-input-number v-model:value="it.number" :min="1" :max="20" /></n-form-item>
    <n-form-item label="Service"><n-select v-model:value="it.select" :options="SERVICES" /></n-form-item>
    <n-form-item label="Plot"><n-select v-model:value="it.long" :options="PLOTS" /></n-form-item>
    <n-form-item label="Extras"><n-select v-model:value="it.multiple" :options="EXTRAS" multiple /></n-form-item>
    <n-form-item label="Town"><n-select v-model:value="it.autocomplete" :options="towns" filterable remote @search="search" /></n-form-item>
    <n-form-item label="Time"><n-radio-group v-model:value="it.radios"><n-radio v-for="each in TIMES" v-bind="each" /></n-radio-group></n-form-item>
    <n-form-item label="Tools"><n-checkbox-group v-model:value="it.checkboxes"><n-checkbox v-for="each in TOOLS" v-bind="each" /></n-checkbox-group></n-form-item>
    <n-form-item label="Locked gate"><n-switch v-model:value="it.switch" /></n-form-item>
    <n-form-item label="Urgency"><n-rate v-model:value="it.rating" /></n-form-item>
    <n-form-item label="Hours"><n-slider v-model:value="it.slider" :max="10" /></n-form-item>
    <n-form-item label="First visit"><n-date-picker v-model:value="it.date" /></n-form-item>
    <n-form-item label="Last visit"><n-date-picker v-model:value="it.calendar" input-readonly /></n-form-item>
    <n-button type="primary" @click="submit">Book</n-button>
  </n-form>`,
})
  .use(naive)
  .mount("#app");
